#include <fmt/core.h>

#include <sqlweave/session/shard_admin.hpp>

#include "tests/bench/stocked_factory.hpp"
#include "tests/support/test_database.hpp"

// What marking, routing and sharding add to a point select.
namespace sqlweave::bench {
namespace {

constexpr std::string_view keyed_select = R"(<select id="findIn" resultType="Stock">
  <include refid="select"/> WHERE warehouse_no = #{warehouseNo} AND id = #{id}</select>)";

/// Each of the table's 128 keys has a shard to itself.
SessionFactory sharded_factory(const std::string& url) {
  DataSourceSetOptions set{.id = "depots", .key = "warehouseNo", .strategy = "hash", .namespaces = {"inventory.*"}};
  set.shards.push_back({.primary = {.name = "depots.0", .url = url}});
  SessionFactory factory =
      SessionFactoryBuilder()
          .mapper_text(stock_mapper(keyed_select))
          .data_source_set(set)
          .plugin("SqlMarking", {{"application", "wms"}})
          .plugin("DataSourceRouting")
          .plugin("TableSharding",
                  {{"shardingTables", "stock:128"}, {"shardingColumn", "warehouse_no"}, {"callerKeepsUnique", "id"}})
          .build();
  factory.data_sources().with(0, "bench", [](Database& database) { database.run(create_sql); });
  const ShardAdmin admin(factory);
  admin.init();
  admin.migrate("stock");
  admin.set_policy("stock", Policy::singleWriteAndReadNew, {.yes = true});
  factory.open_session().batch("inventory.Stock.insert", make_stocks(table_rows));
  return factory;
}

void compare(Report& report, Dialect dialect, const std::string& plain_url, const std::string& sharded_url) {
  Session plain = stocked(stock_builder(plain_url, keyed_select)).open_session();
  Session sharded = sharded_factory(sharded_url).open_session();
  const std::vector<Stock> stocks = make_stocks(warehouses);
  const auto finding = [&](Session& session) {
    return [&](std::size_t number) {
      const std::int64_t id = scattered(number);
      const std::string& key = stocks[static_cast<std::size_t>(id % warehouses)].warehouse_no;
      return digest(session.select_one<Stock>("inventory.Stock.findIn", {{"warehouseNo", key}, {"id", id}}));
    };
  };
  const bool sqlite = dialect == Dialect::sqlite;
  report.compare({.title = fmt::format("{}, point select", product_of(dialect)),
                  .contenders = {{"default chain, one table", finding(plain)},
                                 {"marked, routed, 128 shards", finding(sharded), sqlite ? 1.25 : 1.03}},
                  .judged_by = sqlite ? Clock::cpu : Clock::wall,
                  .rounds = 41,
                  .operations = sqlite ? 10'000U : 1024U});
}

}  // namespace

SQLWEAVE_BENCHMARK(chain_sqlite) { compare(report, Dialect::sqlite, in_memory, in_memory); }

SQLWEAVE_BENCHMARK(chain_servers) {
  for (const Dialect dialect : {Dialect::mysql, Dialect::postgresql}) {
    const testing::TestDatabase plain(dialect);
    const testing::TestDatabase sharded(dialect);
    compare(report, dialect, plain.url(), sharded.url());
  }
}

}  // namespace sqlweave::bench
