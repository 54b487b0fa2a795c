#pragma once

#include <array>
#include <sqlweave/interceptors/database_protector.hpp>

#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {

/// `ok`, or the rule and the limit that refused: `hot:connections`.
inline std::string verdict(FunctionRef<void()> work) {
  static constexpr std::array limits{"dropped",  "block",    "rate", "concurrency", "connections",
                                     "returned", "affected", "ddl",  "scan"};
  try {
    work();
    return "ok";
  } catch (const RuleRefusal& refusal) {
    EXPECT_NE(std::string(refusal.what()).find("refused (" + refusal.rule() + "): "), std::string::npos);
    return refusal.rule() + ":" + limits.at(static_cast<std::size_t>(refusal.limit()));
  }
}

#define VERDICT(...) ::sqlweave::testing::verdict([&] { static_cast<void>(__VA_ARGS__); })

/// Items a to d, and a statement that runs any SQL.
class RulesTest : public ItemTest {
 protected:
  RulesTest() { stock({"a", "b", "c", "d"}); }

  static constexpr const char* statements =
      R"(<select id="any" resultType="map">${sql}</select>)"
      R"(<update id="clear">UPDATE item SET on_hand = 0 WHERE sku &lt;= #{sku}</update>)"
      R"(<update id="clearOne">UPDATE item SET on_hand = 0 WHERE sku = #{sku}</update>)"
      R"(<resultMap id="nested" type="map"><result property="sku" column="sku"/>)"
      R"(<association property="twin" column="sku" select="find"/></resultMap>)"
      R"(<select id="withTwins" resultMap="nested">SELECT sku FROM item</select>)";

  static RunResult run(Scope& scope, const std::string& sql, const CallOptions& options = {}) {
    return scope.run("test.any", {{"sql", TrustedSql{sql}}}, options);
  }
  static std::optional<Item> find(Scope& scope, const std::string& sku) {
    return scope.select_one<Item>("test.find", {{"sku", sku}});
  }
  static std::size_t drain(Cursor<Item> cursor) {
    std::size_t count = 0;
    for ([[maybe_unused]] const Item& item : cursor) {
      ++count;
    }
    return count;
  }
};

}  // namespace sqlweave::testing
