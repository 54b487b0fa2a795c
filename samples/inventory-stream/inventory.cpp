#include "inventory.hpp"

namespace wms {
namespace {

// For a write that depends on the stock just read: two pickers must not both take the last item.
constexpr sw::TransactionOptions read_then_write{.isolation = sw::Isolation::serializable};

}  // namespace

std::int64_t level(sw::Scope& db, const Bin& bin) {
  return db.select_one<std::int64_t>("stock.level", bin).value_or(0);
}

void record(sw::Scope& db, const Bin& bin, Reason reason, std::int64_t quantity, sw::Timestamp at) {
  db.insert("stock.record", Movement{bin.warehouse_no, bin.sku, reason, quantity, at});
}

bool take(sw::Scope& db, const Bin& bin, std::int64_t quantity, sw::Timestamp at) {
  if (level(db, bin) < quantity) {
    return false;
  }
  record(db, bin, Reason::pick, -quantity, at);
  return true;
}

void Inventory::import(const std::vector<Movement>& movements) const {
  factory_.open_session().batch("stock.record", movements);
}

void Inventory::receive(const Bin& bin, std::int64_t quantity, sw::Timestamp at) const {
  sw::Session db = factory_.open_session();
  record(db, bin, Reason::receive, quantity, at);
}

bool Inventory::pick(const Bin& bin, std::int64_t quantity, sw::Timestamp at) const {
  sw::Session db = factory_.open_session();
  sw::Transaction tx = db.begin(read_then_write);
  if (!take(tx, bin, quantity, at)) {
    return false;  // Leaving without a commit rolls back.
  }
  tx.commit();
  return true;
}

void Inventory::adjust(const Bin& bin, std::int64_t counted, sw::Timestamp at) const {
  sw::Session db = factory_.open_session();
  sw::Transaction tx = db.begin(read_then_write);
  record(tx, bin, Reason::adjust, counted - level(tx, bin), at);
  tx.commit();
}

std::int64_t Inventory::stock_level(const Bin& bin) const {
  sw::Session db = factory_.open_session();
  return level(db, bin);
}

std::vector<Movement> Inventory::recent_movements(const std::vector<std::string>& warehouses, int count) const {
  return factory_.open_session().select_list<Movement>("stock.recent", {{"warehouses", warehouses}, {"count", count}});
}

std::vector<DailyTotals> Inventory::daily_totals() const {
  return factory_.open_session().select_list<DailyTotals>("stock.dailyTotals");
}

}  // namespace wms
