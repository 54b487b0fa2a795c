#include "tests/sharding/statements/sharded_stock.hpp"

namespace sqlweave::testing {
namespace {

class ListsAndPages : public ShardedStock {};
SQLWEAVE_UNDER(ListsAndPages, SQLWEAVE_DATABASES, Policy::doubleWriteAndReadNew, Policy::singleWriteAndDoubleRead);

TEST_P(ListsAndPages, AListOfKeysConfinesAndAnEmptyOneLeavesNoShard) {
  start({.protector = {{"keyed.tables", "stock"}, {"keyed.forbidAllShardScans", "true"}}});
  const Value lists{{"some", Value::list({"A", "C"})}, {"none", Value::list()}};
  EXPECT_EQ(rows("SELECT qty FROM stock WHERE depot IN (#{some}) ORDER BY qty", lists), "1 3");
  EXPECT_EQ(rows("SELECT COUNT(*) AS n FROM stock WHERE depot IN (#{none})", lists), "0");
  EXPECT_EQ(rows("SELECT qty FROM stock WHERE depot IN (#{none}) OR depot = 'B' AND id NOT IN (#{none})", lists), "2");
  EXPECT_EQ(rows("SELECT d.depot, s.qty FROM depots d LEFT JOIN stock s ON s.depot = d.depot AND s.depot IN (#{none}) "
                 "WHERE d.depot = 'A'",
                 lists),
            "A,null");
  EXPECT_EQ(rows("SELECT s.qty FROM depots d JOIN stock s ON s.depot = d.depot WHERE d.depot IN (#{none})", lists), "");
  EXPECT_EQ(run("DELETE FROM stock WHERE depot IN (#{none})", lists).count, 0);
  EXPECT_EQ(run("UPDATE stock SET qty = 0 WHERE depot IN (#{some}) AND sku NOT IN (#{none})", lists).count, 2);
  EXPECT_ERROR(Refusal, "every shard", run("SELECT qty FROM stock WHERE depot NOT IN (#{none})", lists));
  EXPECT_ERROR(Refusal, "would change all rows", run("DELETE FROM stock WHERE depot NOT IN (#{none})", lists));
  expect_consistent();
}

TEST_P(ListsAndPages, APageAndItsTotalSpanTheShards) {
  start();
  run("INSERT INTO stock (depot, sku, qty) VALUES ('A', 'cam', 9), ('B', 'cog', 0), ('D', 'pin', 5)");
  Session db = session();
  const auto expect_pages = [](Scope& scope) {
    for (const char* sql : {"SELECT qty FROM stock ORDER BY qty", "SELECT DISTINCT sku FROM stock ORDER BY sku",
                            "SELECT depot, SUM(qty) AS n FROM stock GROUP BY depot ORDER BY depot",
                            "SELECT qty FROM stock ORDER BY qty DESC LIMIT 5 OFFSET 1",
                            "SELECT DISTINCT s.*, d.* FROM stock s JOIN depots d ON d.depot = s.depot ORDER BY qty"}) {
      const Value::List whole = run(scope, sql).rows;
      const RunResult page = run(scope, sql, {}, {.page = Page{.offset = 1, .limit = 2}});
      EXPECT_EQ(page.rows, (Value::List{whole.at(1), whole.at(2)})) << sql;
      EXPECT_EQ(page.total, whole.size()) << sql;
    }
  };
  expect_pages(db);
  Transaction tx = db.begin({.isolation = Isolation::read_committed});
  expect_pages(tx);
}

}  // namespace
}  // namespace sqlweave::testing
