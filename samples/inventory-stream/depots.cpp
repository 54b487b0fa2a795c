#include "depots.hpp"

#include <map>

namespace wms {
namespace {

// Two pickers must not both take the last item. The database stops one of them, which then starts again.
sw::WriteOptions read_then_write() { return {.isolation = sw::Isolation::serializable, .attempts = 20}; }

/// Each database has a part of every day, so the parts must be added rather than joined.
std::vector<DailyTotals> add_days(const std::vector<std::vector<DailyTotals>>& databases) {
  std::map<sw::Date, std::map<std::string, Total>> days;
  for (const std::vector<DailyTotals>& database : databases) {
    for (const DailyTotals& day : database) {
      for (const Total& part : day.totals) {
        Total& total = days[day.day][to_string(sw::Value(part.reason))];
        total = {part.reason, total.movements + part.movements, total.quantity + part.quantity};
      }
    }
  }
  std::vector<DailyTotals> result;
  for (const auto& [day, reasons] : days) {
    result.push_back({.day = day});
    for (const auto& reason : reasons) {
      result.back().totals.push_back(reason.second);
    }
  }
  return result;
}

}  // namespace

void Depots::import(const std::vector<Movement>& movements) const {
  std::map<std::size_t, std::vector<Movement>> by_database;
  for (const Movement& movement : movements) {
    by_database[depots_.shard_of(movement)].push_back(movement);
  }
  for (const auto& part : by_database) {
    depots_.write(part.second, [&](sw::Transaction& tx) { tx.batch("stock.record", part.second); });
  }
}

bool Depots::pick(const Bin& bin, std::int64_t quantity, sw::Timestamp at) const {
  return depots_.write(bin, [&](sw::Transaction& tx) { return take(tx, bin, quantity, at); }, read_then_write());
}

bool Depots::transfer(const Bin& from, const Bin& to, std::int64_t quantity, sw::Timestamp at) const {
  const auto move = [&](sw::Transaction& tx) {
    const bool taken = take(tx, from, quantity, at);
    if (taken) {
      record(tx, to, Reason::receive, quantity, at + std::chrono::microseconds{1});
    }
    return taken;
  };
  return depots_.write(from, move, read_then_write());
}

std::int64_t Depots::stock_level(const Bin& bin) const {
  return depots_.read(bin, [&](sw::ReadTransaction& tx) { return level(tx, bin); });
}

std::vector<Movement> Depots::recent_movements(int count) const {
  return depots_.map_reduce(
      [&](sw::ReadTransaction& tx) { return tx.select_list<Movement>("stock.recent", {{"count", count}}); },
      sw::top_n(static_cast<std::size_t>(count),
                [](const Movement& left, const Movement& right) { return left.moved_at > right.moved_at; }));
}

std::vector<DailyTotals> Depots::daily_totals() const {
  return depots_.map_reduce([](sw::ReadTransaction& tx) { return tx.select_list<DailyTotals>("stock.dailyTotals"); },
                            add_days);
}

}  // namespace wms
