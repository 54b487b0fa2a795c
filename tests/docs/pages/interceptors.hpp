#include "tests/docs/item.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Shop {
  Surroundings()
      : Shop(R"(<mapper namespace="stock">
      <select id="level">SELECT reserved FROM item WHERE sku = #{sku}</select>
    </mapper>)") {}

  void call_functions() {
    sw::Session guarded = builder.plugin("NoDeletes", {{"reason", "none"}}).build().open_session();
    docs::expect(guarded.select_one<int>("stock.level", key) == 0);
  }

  std::string key = "BOLT-8";
};
