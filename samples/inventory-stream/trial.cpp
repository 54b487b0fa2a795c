#include "trial.hpp"

#include <future>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace wms {
namespace {

const Bin& example() {
  static const Bin bin = Traffic::bin(42, 7);
  return bin;
}

void print_wrapped(std::string_view label, const std::string& sql) {
  constexpr std::size_t width = 110;
  constexpr std::size_t indent = 8;
  std::string line = "  " + std::string(label);
  line.resize(indent, ' ');
  std::istringstream words(sql);
  for (std::string word; words >> word;) {
    if (line.size() + word.size() >= width) {
      std::cout << line << '\n';
      line.assign(indent + 2, ' ');
    }
    line += ' ' + word;
  }
  std::cout << line << '\n';
}

void require(bool holds, const std::string& what) {
  if (!holds) {
    throw std::runtime_error("wrong answer: " + what);
  }
}

}  // namespace

Trial::Trial(sw::SessionFactory sharded, sw::SessionFactory unsharded)
    : factory_(std::move(sharded)), sharded_(factory_), unsharded_(std::move(unsharded)) {}

void Trial::import_history(int movements) {
  const std::vector<Movement> history = traffic_.history(movements);
  sharded_.import(history);
  unsharded_.import(history);
}

void Trial::show_sql() const {
  explain("write", "stock.record", Movement{.warehouse_no = example().warehouse_no, .sku = example().sku});
  explain("read", "stock.level", example());
}

void Trial::work_during(const std::function<void()>& step) {
  constexpr int fewest_operations = 100;
  static constexpr std::chrono::milliseconds pause{2};
  deliver(10);

  std::packaged_task<int(std::stop_token)> business([this](const std::stop_token& step_ended) {
    int operations = 0;
    for (; operations < fewest_operations || !step_ended.stop_requested(); ++operations) {
      work_once();
      std::this_thread::sleep_for(pause);
    }
    return operations;
  });
  std::future<int> operations = business.get_future();
  {
    const std::jthread thread(std::move(business));
    step();
  }
  std::cout << "  live   " << operations.get() << " receipts, picks and counts ran meanwhile, with "
            << std::exchange(retries_, 0) << " retries\n";
}

void Trial::work_once() {
  constexpr int most_attempts = 200;
  for (int attempt = 1;; ++attempt) {
    try {
      Traffic(traffic_).work(sharded_);
      break;
    } catch (const sw::DatabaseError& error) {
      // Any serializable transaction may be asked to start again; a switch of policy is one more reason.
      if (!error.retryable() || attempt == most_attempts) {
        throw;
      }
      ++retries_;
    }
  }
  traffic_.work(unsharded_);
}

void Trial::compare() const {
  for (int warehouse = 0; warehouse < Traffic::warehouses; ++warehouse) {
    const Bin bin = Traffic::bin(warehouse, warehouse % Traffic::products);
    require(sharded_.stock_level(bin) == unsharded_.stock_level(bin),
            "the stock of " + bin.sku + " in " + bin.warehouse_no);
  }
  for (const std::vector<std::string>& warehouses : {std::vector<std::string>{"WH-101", "WH-142", "WH-399"}, {}}) {
    require(sharded_.recent_movements(warehouses, 200) == unsharded_.recent_movements(warehouses, 200),
            "the recent movements");
  }
  const std::vector<DailyTotals> days = sharded_.daily_totals();
  require(days == unsharded_.daily_totals(), "the daily totals");
  std::int64_t movements = 0;
  for (const DailyTotals& day : days) {
    for (const Total& total : day.totals) {
      movements += total.movements;
    }
  }
  std::cout << "  ok     stock levels, recent movements and daily totals of " << movements
            << " rows equal the unsharded table's\n";
}

void Trial::show_stale_read() {
  constexpr int delivery = 500;
  deliver(delivery);
  const std::int64_t seen = sharded_.stock_level(example());
  require(seen + delivery == unsharded_.stock_level(example()), "the old table's stock");
  std::cout << "  stale  after receiving " << delivery << " more, " << example().warehouse_no << " still shows " << seen
            << ": this policy cannot see its own writes\n";
}

void Trial::deliver(int quantity) {
  const sw::Timestamp now = traffic_.next_moment();
  sharded_.receive(example(), quantity, now);
  unsharded_.receive(example(), quantity, now);
}

void Trial::explain(std::string_view label, std::string_view statement, const sw::Params& params) const {
  for (const sw::Sql& sql : factory_.open_session().explain(statement, params).statements) {
    print_wrapped(label, sql.text->text());
  }
}

}  // namespace wms
