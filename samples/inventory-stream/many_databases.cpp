#include "many_databases.hpp"

#include <spdlog/logger.h>

#include <deque>
#include <future>
#include <iostream>
#include <sqlweave/session/shard_admin.hpp>
#include <stdexcept>

#include "demo_tables.hpp"
#include "depots.hpp"
#include "scratch_folder.hpp"
#include "traffic.hpp"

namespace wms {
namespace {

constexpr std::string_view table = "st_stock_stream";
constexpr int history_rows = 20'000;

sw::SessionFactory make_factory(const std::vector<std::string>& urls) {
  sw::DataSourceSetOptions depots{.id = "depots", .key = "warehouseNo", .strategy = "hash", .namespaces = {"stock"}};
  for (const std::string& url : urls) {
    depots.shards.push_back({.primary = {.url = url}});
  }
  return sw::SessionFactoryBuilder()
      .data_source_set(depots)
      .mappers(SAMPLE_FOLDER "/mappers/stock.xml")
      .plugin(
          "TableSharding",
          {{"shardingTables", "st_stock_stream:128"}, {"shardingColumn", "warehouse_no"}, {"policyLeaseMillis", "100"}})
      .logger(std::make_shared<spdlog::logger>("wms"))  // It has no sinks: an error is retried, shown or ends the demo.
      .build();
}

void compare(const Depots& depots, const Inventory& reference) {
  bool same = depots.recent_movements(20) == reference.recent_movements({}, 20) &&
              depots.daily_totals() == reference.daily_totals();
  for (int warehouse = 0; warehouse < Traffic::warehouses; ++warehouse) {
    const Bin bin = Traffic::bin(warehouse, warehouse % Traffic::products);
    same = same && depots.stock_level(bin) == reference.stock_level(bin);
  }
  if (!same) {
    throw std::runtime_error("the databases answer otherwise than one table");
  }
  std::cout << "  check  stock levels, the latest movements and daily totals are those of one table\n";
}

/// The same picks in both.
void pick_everywhere(const Depots& depots, const Inventory& reference, Traffic& traffic) {
  for (int warehouse = 0; warehouse < Traffic::warehouses; ++warehouse) {
    const Bin bin = Traffic::bin(warehouse, warehouse % Traffic::products);
    const sw::Timestamp at = traffic.next_moment();
    if (depots.pick(bin, 5, at) != reference.pick(bin, 5, at)) {
      throw std::runtime_error("a pick went otherwise than on one table");
    }
  }
}

/// Offers one item to warehouse after warehouse, until one has been in the same database and one in another.
void show_transfers(const Depots& depots, const Inventory& reference, Traffic& traffic) {
  const Bin from{"WH-DOCK", "PALLET"};
  const Movement delivery{from.warehouse_no, from.sku, Reason::receive, Traffic::warehouses, traffic.next_moment()};
  depots.import({delivery});
  reference.import({delivery});
  bool moved = false;
  bool refused = false;
  for (int warehouse = 0; warehouse < Traffic::warehouses && !(moved && refused); ++warehouse) {
    const Bin to{Traffic::bin(warehouse, 0).warehouse_no, from.sku};
    const sw::Timestamp at = traffic.next_moment();
    try {
      depots.transfer(from, to, 1, at);
      reference.pick(from, 1, at);
      reference.receive(to, 1, at + std::chrono::microseconds{1});
      if (!std::exchange(moved, true)) {
        std::cout << "  move   a pallet went to " << to.warehouse_no << ", which shares the dock's database\n";
      }
    } catch (const sw::Refusal& refusal) {
      if (!std::exchange(refused, true)) {
        std::cout << "  move   none went to " << to.warehouse_no << " in another: " << refusal.rule() << '\n';
      }
    }
  }
}

void summarise(const sw::ShardAdmin& admin) {
  std::cout << "\nDone.\n";
  for (const sw::TableStatus& status : admin.status(table)) {
    std::int64_t rows = 0;
    for (const sw::ShardLoad& shard : status.shards) {
      rows += shard.rows;
    }
    std::cout << "  " << status.data_source << " has " << rows << " rows in " << status.shards.size() << " shards\n";
  }
}

}  // namespace

void show_many_databases(std::vector<std::string> urls, void (*between_steps)()) {
  const ScratchFolder scratch;
  if (urls.empty()) {
    urls = {scratch.url("depots0.db"), scratch.url("depots1.db"), scratch.url("depots2.db")};
  }
  const std::string reference_url = scratch.url("unsharded.db");
  const sw::SessionFactory factory = make_factory(urls);
  const std::deque<DemoTables> tables(urls.begin(), urls.end());
  const DemoTables reference_tables(reference_url);

  const Depots depots(factory);
  const Inventory reference(
      sw::SessionFactoryBuilder().url(reference_url).mappers(SAMPLE_FOLDER "/mappers/stock.xml").build());
  const sw::ShardAdmin admin(factory);
  Traffic traffic;
  const std::vector<Movement> history = traffic.history(history_rows);

  std::cout << "== " << Traffic::warehouses << " warehouses in " << urls.size() << " databases on "
            << to_string(factory.dialect()) << '\n';
  admin.init();
  depots.import(history);
  reference.import(history);
  compare(depots, reference);
  between_steps();

  std::cout << "\n== A transaction stays in one database\n";
  show_transfers(depots, reference, traffic);
  compare(depots, reference);
  between_steps();

  std::cout << "\n== Then 128 tables in each, while picking goes on\n";
  std::future<void> picking = std::async(std::launch::async, [&] { pick_everywhere(depots, reference, traffic); });
  admin.migrate(table);
  admin.set_policy(table, sw::Policy::singleWriteAndReadNew, {.yes = true});
  picking.get();
  compare(depots, reference);
  summarise(admin);
}

}  // namespace wms
