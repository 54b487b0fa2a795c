#include "tests/docs/shop.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Shop {
  Surroundings()
      : Shop(R"xml(<mapper namespace="words">
      <select id="greet"><bind name="text" value="@com.acme.Util@greet(name)"/>SELECT #{text}</select>
    </mapper>)xml") {}

  void call_functions() {
    docs::expect(db.select_one<std::string>("words.greet", {{"name", "world"}}) == "hello world");
    example_main();
  }
};
