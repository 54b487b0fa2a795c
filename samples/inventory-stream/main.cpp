// Splits a large table 128 ways while its application keeps working, and checks the answers at every step.
#include <spdlog/logger.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <memory>
#include <sqlweave/session/shard_admin.hpp>
#include <sqlweave/sqlweave.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "demo_tables.hpp"
#include "many_databases.hpp"
#include "scratch_folder.hpp"
#include "trial.hpp"

namespace {

namespace sw = sqlweave;
using sw::Policy;

constexpr std::string_view table = "st_stock_stream";
constexpr int history_rows = 100'000;

// Ctrl-C ends the demo at its next step, so that its tables are still dropped. A second one ends it at once.
volatile std::sig_atomic_t interrupted = 0;

void interrupt(int number) {
  interrupted = 1;
  std::signal(number, SIG_DFL);
}

void stop_if_interrupted() {
  if (interrupted != 0) {
    throw std::runtime_error("interrupted");
  }
}

void enter(const sw::ShardAdmin& admin, Policy policy, const sw::SwitchOptions& options = {}) {
  stop_if_interrupted();
  admin.set_policy(table, policy, options);
  std::cout << '\n' << to_string(policy) << '\n';
}

void verify(const sw::ShardAdmin& admin) {
  const sw::VerifyReport report = admin.verify(table).front();
  if (!report.clean()) {
    throw std::runtime_error("verify found differences");
  }
  std::cout << "  verify " << report.rows << " rows, no differences\n";
}

void copy_track(const sw::ShardAdmin& admin, wms::Trial& trial) {
  std::cout << "\n== The copy track: write both, copy the history, then read the shards\n";
  trial.work_during([&] {
    enter(admin, Policy::doubleWriteAndReadOld);
    std::cout << "  copy   backfill went through " << admin.backfill(table).front().rows << " rows\n";
    verify(admin);
  });
  trial.show_sql();
  trial.compare();

  trial.work_during([&] { enter(admin, Policy::doubleWriteAndReadNew); });
  trial.show_sql();
  trial.compare();

  std::cout << "\nThe old table is still complete, so there is a way back. Taking it discards the copies.\n";
  trial.work_during([&] {
    admin.set_policy(table, Policy::doubleWriteAndReadOld);
    admin.set_policy(table, Policy::off);
  });
  trial.compare();
}

void drain_track(const sw::ShardAdmin& admin, wms::Trial& trial) {
  std::cout << "\n== The drain track: write the shards, read both, then move the history\n";
  enter(admin, Policy::singleWriteAndReadOld, {.yes = true, .force = true});
  trial.show_sql();
  trial.compare();
  trial.show_stale_read();

  enter(admin, Policy::singleWriteAndDoubleRead, {.yes = true});
  trial.show_sql();
  trial.compare();
  trial.work_during([&] {
    std::cout << "  move   drain took " << admin.drain(table).front().rows << " rows to their shards\n";
    enter(admin, Policy::singleWriteAndReadNew, {.yes = true});
  });
  trial.show_sql();
  trial.compare();
}

void summarise(const sw::TableStatus& status) {
  const auto [smallest, largest] =
      std::minmax_element(status.shards.begin(), status.shards.end(),
                          [](const sw::ShardLoad& left, const sw::ShardLoad& right) { return left.rows < right.rows; });
  std::cout << "\nDone. The old table has " << status.old_table.rows << " rows, and each of the "
            << status.shards.size() << " shards between " << smallest->rows << " and " << largest->rows << ".\n";
}

void run(const std::string& given_url) {
  const wms::ScratchFolder scratch;
  const std::string url = given_url.empty() ? scratch.url("sharded.db") : given_url;
  const std::string reference_url = scratch.url("unsharded.db");
  const wms::DemoTables tables(url);
  const wms::DemoTables reference_tables(reference_url);

  // The default logger would report each transaction that is retried. This one has no sinks; other errors end the demo.
  const auto logger = std::make_shared<spdlog::logger>("wms");
  const sw::SessionFactory sharded = sw::SessionFactoryBuilder()
                                         .configuration_file(SAMPLE_FOLDER "/mybatis-config.xml")
                                         .define("url", url)
                                         .logger(logger)
                                         .build();
  const sw::SessionFactory unsharded =
      sw::SessionFactoryBuilder().url(reference_url).mappers(SAMPLE_FOLDER "/mappers/stock.xml").build();

  const sw::ShardAdmin admin(sharded);
  const int shards = admin.init().front().shards;
  wms::Trial trial(sharded, unsharded);
  trial.import_history(history_rows);
  std::cout << table << " on " << to_string(sharded.dialect()) << " holds " << history_rows << " movements of "
            << wms::Traffic::warehouses << " warehouses. Beside it stand " << shards << " empty shards.\n\noff\n";
  trial.show_sql();
  trial.compare();

  copy_track(admin, trial);
  drain_track(admin, trial);
  summarise(admin.status(table).front());
}

}  // namespace

int main(int count, char** arguments) {
  const bool many = count > 1 && std::string_view(arguments[1]) == "--databases";
  const std::vector<std::string> urls(arguments + std::min(count, many ? 2 : 1), arguments + count);
  if ((many ? urls.size() == 1 : urls.size() > 1) ||
      std::any_of(urls.begin(), urls.end(), [](const std::string& url) { return url.starts_with('-'); })) {
    std::cerr << "usage: inventory-stream [URL]\n"
                 "       inventory-stream --databases [URL URL...]\n"
                 "Splits a table in one database, or spreads it over several. Without JDBC URLs it runs on SQLite.\n";
    return 2;
  }
  std::signal(SIGINT, interrupt);
  std::signal(SIGTERM, interrupt);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (many) {
      wms::show_many_databases(urls, stop_if_interrupted);
    } else {
      run(urls.empty() ? "" : urls.front());
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "inventory-stream: " << error.what() << '\n';
    return 1;
  }
}
