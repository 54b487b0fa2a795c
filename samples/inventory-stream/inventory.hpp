#pragma once

#include <cstdint>
#include <sqlweave/sqlweave.hpp>
#include <string>
#include <utility>
#include <vector>

namespace wms {

namespace sw = sqlweave;

enum class Reason { receive, pick, adjust };
SQLWEAVE_ENUM(Reason, receive, pick, adjust)

/// Where one product is kept.
struct Bin {
  std::string warehouse_no;
  std::string sku;
};
SQLWEAVE_FIELDS(Bin, warehouse_no, sku)

/// One row of `st_stock_stream`. A bin's stock is the sum of its movements.
struct Movement {
  std::string warehouse_no;
  std::string sku;
  Reason reason{};
  std::int64_t quantity = 0;  ///< Negative for goods that leave.
  sw::Timestamp moved_at;

  bool operator==(const Movement&) const = default;
};
SQLWEAVE_FIELDS(Movement, warehouse_no, sku, reason, quantity, moved_at)

struct Total {
  Reason reason{};
  std::int64_t movements = 0;
  std::int64_t quantity = 0;

  bool operator==(const Total&) const = default;
};
SQLWEAVE_FIELDS(Total, reason, movements, quantity)

struct DailyTotals {
  sw::Date day{};
  std::vector<Total> totals;

  bool operator==(const DailyTotals&) const = default;
};
SQLWEAVE_FIELDS(DailyTotals, day, totals)

// Steps of a transaction. A `Scope` is a session or a transaction of any kind.
[[nodiscard]] std::int64_t level(sw::Scope& db, const Bin& bin);
void record(sw::Scope& db, const Bin& bin, Reason reason, std::int64_t quantity, sw::Timestamp at);
/// False, with nothing changed, if the bin holds too few.
bool take(sw::Scope& db, const Bin& bin, std::int64_t quantity, sw::Timestamp at);

/// The application. It is the same whether the table is sharded or not.
class Inventory {
 public:
  explicit Inventory(sw::SessionFactory factory) : factory_(std::move(factory)) {}

  /// Loads movements that happened elsewhere: all of them, or none.
  void import(const std::vector<Movement>& movements) const;

  void receive(const Bin& bin, std::int64_t quantity, sw::Timestamp at) const;
  /// False, with nothing changed, if the bin holds too few.
  bool pick(const Bin& bin, std::int64_t quantity, sw::Timestamp at) const;
  /// Records the difference between the books and a stock count.
  void adjust(const Bin& bin, std::int64_t counted, sw::Timestamp at) const;

  [[nodiscard]] std::int64_t stock_level(const Bin& bin) const;
  /// Newest first. With no warehouses, of all of them.
  [[nodiscard]] std::vector<Movement> recent_movements(const std::vector<std::string>& warehouses, int count) const;
  [[nodiscard]] std::vector<DailyTotals> daily_totals() const;

 private:
  sw::SessionFactory factory_;
};

}  // namespace wms
