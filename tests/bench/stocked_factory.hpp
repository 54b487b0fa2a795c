#pragma once

#include <sqlweave/session/shard_admin.hpp>
#include <sqlweave/sqlweave.hpp>
#include <string>

#include "tests/bench/stock.hpp"

namespace sqlweave::bench {

inline constexpr const char* in_memory = "sqlite::memory:";

/// A builder with `stock_mapper(more)`.
[[nodiscard]] inline SessionFactoryBuilder stock_builder(const std::string& url, std::string_view more = {}) {
  return std::move(SessionFactoryBuilder().url(url).mapper_text(stock_mapper(more)));
}

/// Routes the stock's statements by `key` to the only shard of the set `depots`.
[[nodiscard]] inline DataSourceSetOptions depots(const std::string& url, std::string key, std::string strategy) {
  return {.id = "depots",
          .key = std::move(key),
          .strategy = std::move(strategy),
          .namespaces = {"inventory.*"},
          .shards = {{.primary = {.name = "depots.0", .url = url}}}};
}

/// Creates the table and fills it.
inline SessionFactory stocked(const SessionFactoryBuilder& builder, std::int64_t rows = table_rows) {
  SessionFactory factory = builder.build();
  factory.data_sources().with(0, "bench", [](Database& database) { database.run(create_sql); });
  factory.open_session().batch("inventory.Stock.insert", make_stocks(rows));
  return factory;
}

/// Marks, routes and shards `keyed_select("findIn")`.
[[nodiscard]] inline SessionFactoryBuilder sharded_builder(const std::string& url) {
  return std::move(
      SessionFactoryBuilder()
          .mapper_text(stock_mapper(keyed_select("findIn")))
          .data_source_set(depots(url, "warehouseNo", "hash"))
          .plugin("SqlMarking", {{"application", "wms"}})
          .plugin("DataSourceRouting")
          .plugin("TableSharding",
                  {{"shardingTables", "stock:128"}, {"shardingColumn", "warehouse_no"}, {"callerKeepsUnique", "id"}}));
}

/// Each of the table's 128 keys has a shard to itself.
inline SessionFactory sharded_and_stocked(const std::string& url) {
  SessionFactory factory = sharded_builder(url).build();
  factory.data_sources().with(0, "bench", [](Database& database) { database.run(create_sql); });
  const ShardAdmin admin(factory);
  admin.init();
  admin.migrate("stock");
  admin.set_policy("stock", Policy::singleWriteAndReadNew, {.yes = true});
  factory.open_session().batch("inventory.Stock.insert", make_stocks(table_rows));
  return factory;
}

}  // namespace sqlweave::bench
