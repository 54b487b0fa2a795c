#include <numeric>
#include <set>

#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {
namespace {

using Ids = std::vector<std::int64_t>;

constexpr const char* statements = R"(
  <select id="in">SELECT sku FROM item WHERE id IN (#{ids}) ORDER BY id</select>
  <select id="where">SELECT sku FROM item WHERE ${condition} ORDER BY id</select>
  <delete id="removeWhere">DELETE FROM item WHERE ${condition}</delete>
  <delete id="keepOnly">DELETE FROM item WHERE id NOT IN (#{ids})</delete>
  <update id="mark">UPDATE item SET on_hand = CASE WHEN id IN (#{ids}) THEN 1 ELSE 0 END</update>)";

Value where(const std::string& condition) {
  return {{"condition", TrustedSql{condition}}, {"none", Ids{}}, {"ids", Ids{1, 3}}, {"skus", Texts{"B", "it's"}}};
}

class InList : public ItemTest {
 protected:
  InList() { stock({"A", "B", "C"}); }

  Session db = open_watched(statements);
};
SQLWEAVE_ON_ALL_DATABASES(InList);

TEST_P(InList, BindsEachItem) {
  EXPECT_EQ(db.select_list<std::string>("test.in", {{"ids", Ids{3, 1}}}), (Texts{"A", "C"}));
  EXPECT_EQ(sent.back(), "SELECT sku FROM item WHERE id IN (?, ?) ORDER BY id");
  EXPECT_EQ(db.select_list<std::string>("test.in", {{"ids", std::set{2}}}), Texts{"B"});
  EXPECT_EQ(db.select_list<std::string>("test.in", 3), Texts{"C"});
  EXPECT_EQ(db.select_list<std::string>("test.in", {{"ids", Ids{}}}), Texts{});

  Ids many(10'000);
  std::iota(many.begin(), many.end(), 2);
  EXPECT_EQ(db.select_list<std::string>("test.in", {{"ids", many}}), (Texts{"B", "C"}));
}

TEST_P(InList, AnEmptyOneHoldsNothing) {
  const std::vector<std::pair<std::string, Texts>> cases{
      {"sku IN (#{none})", {}},
      {"sku NOT IN (#{none})", {"A", "B", "C"}},
      {"NOT id in ( #{none} )", {"A", "B", "C"}},
      {"NULLIF(id, 1) NOT IN (#{none}, #{none})", {"A", "B", "C"}},
      {"id + 1 IN (#{none}) OR sku IN (#{skus})", {"B"}},
      {"id IN (#{none}, #{none}, 2, #{none}, #{ids}, #{none}) AND id NOT IN (#{none}, 1)", {"B", "C"}},
      {"id IN (SELECT id FROM item WHERE id NOT IN (#{ids})) /* #{ids} */", {"B"}},
  };
  for (const auto& [condition, expected] : cases) {
    EXPECT_EQ(db.select_list<std::string>("test.where", where(condition)), expected) << condition;
  }
}

TEST_P(InList, AnEmptyOneCannotMakeAWriteHitEveryRowUnasked) {
  EXPECT_ERROR(Refusal, "would change all rows", db.remove("test.keepOnly", {{"ids", Ids{}}}));
  for (const char* condition :
       {"1 = 1 AND item.id NOT IN (#{none})", "NOT id IN (#{none})", "NOT (id IN (#{none}) AND sku = 'A')",
        "sku = 'A' OR id NOT IN (#{none})", "id NOT IN (#{none}) AND LOWER(sku) NOT IN (#{none})",
        "(id IN (#{none})) IS NOT TRUE", "id IN (#{none}) IS FALSE", "(id NOT IN (#{none})) IS TRUE",
        "(id IN (#{none})) = FALSE", "(id IN (#{none})) <> TRUE", "NOT ((id IN (#{none})) IS NOT FALSE)",
        "id NOT IN (SELECT k.id FROM item k WHERE k.sku IN (#{none}))",
        "NOT EXISTS (SELECT 1 FROM item k WHERE k.id = item.id AND k.sku IN (#{none}))"}) {
    EXPECT_ERROR(Refusal, "would change all rows", db.remove("test.removeWhere", where(condition))) << condition;
  }
  EXPECT_EQ(db.update("test.mark", {{"ids", Ids{}}}).count, 3);
  for (const char* condition : {"id IN (#{none})", "(id IN (#{none})) IS TRUE", "(id NOT IN (#{none})) = FALSE",
                                "(id IN (#{none}) OR sku <> 'X') IS NOT TRUE"}) {
    EXPECT_EQ(db.remove("test.removeWhere", where(condition)).count, 0) << condition;
  }
  const std::string others = "id NOT IN (SELECT k FROM (SELECT 1 AS k) one WHERE k IN (#{none})";
  for (const std::string& condition :
       {"sku = 'X' AND " + others + ")", others + " UNION SELECT 1 UNION SELECT 2 UNION SELECT 3)"}) {
    EXPECT_EQ(db.remove("test.removeWhere", where(condition)).count, 0) << condition;
  }
  EXPECT_EQ(db.remove("test.removeWhere", where("sku = 'A' AND id NOT IN (#{none})")).count, 1);
  EXPECT_EQ(db.remove("test.keepOnly", {{"ids", Ids{}}}, {.all_rows = true}).count, 2);
}

TEST_P(InList, IsRefusedAnywhereElse) {
  for (const char* condition :
       {"id = #{ids}", "id IN (ABS(#{ids}))", "id IN (#{ids} + 1)", "id IN (SELECT 1, #{ids})"}) {
    EXPECT_ERROR(MappingError, "#{ids}: a list cannot be one parameter", db.run("test.where", where(condition)));
  }
  EXPECT_ERROR(MappingError, "test.xml:3: test.in: #{ids}: an item of the list is a struct",
               db.run("test.in", {{"ids", std::vector<Item>(1)}}));
}

TEST_P(InList, RoutesByItsItems) {
  TestDatabase odd{dialect()};
  create_items(odd);
  odd.run("INSERT INTO item (id, sku) VALUES (1, 'odd'), (3, 'odder')");
  DataSourceSetOptions set{.id = "set", .key = "ids", .strategy = "modulo", .namespaces = {"test"}};
  set.shards = {{.primary = {.url = database.url()}}, {.primary = {.url = odd.url()}}};
  Session routed = builder(statements).data_source_set(set).build().open_session();
  EXPECT_EQ(routed.select_list<std::string>("test.in", {{"ids", Ids{1, 3}}}), (Texts{"odd", "odder"}));
  EXPECT_ERROR(Refusal, "its keys lie in both", routed.run("test.in", {{"ids", Ids{1, 2}}}));
  EXPECT_ERROR(Refusal, "is an empty list", routed.run("test.in", {{"ids", Ids{}}}));
}

}  // namespace
}  // namespace sqlweave::testing
