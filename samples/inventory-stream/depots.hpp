#pragma once

#include <cstdint>
#include <sqlweave/session/sharding_context.hpp>
#include <vector>

#include "inventory.hpp"

namespace wms {

/// The application once its warehouses are spread over several databases. It has the same mapper as `Inventory`, and
/// names a warehouse for each transaction.
class Depots {
 public:
  explicit Depots(const sw::SessionFactory& factory) : depots_(factory.sharding_context("depots")) {}

  /// Loads movements that happened elsewhere: for each database all of them, or none.
  void import(const std::vector<Movement>& movements) const;

  bool pick(const Bin& bin, std::int64_t quantity, sw::Timestamp at) const;
  /// Moves goods in one transaction. Throws `sw::Refusal`, with nothing changed, if the bins are in two databases.
  bool transfer(const Bin& from, const Bin& to, std::int64_t quantity, sw::Timestamp at) const;

  [[nodiscard]] std::int64_t stock_level(const Bin& bin) const;
  /// Of all warehouses, newest first.
  [[nodiscard]] std::vector<Movement> recent_movements(int count) const;
  [[nodiscard]] std::vector<DailyTotals> daily_totals() const;

 private:
  sw::ShardingContext depots_;
};

}  // namespace wms
