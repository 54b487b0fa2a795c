#pragma once

#include <chrono>
#include <random>
#include <vector>

#include "inventory.hpp"

namespace wms {

/// Made-up business, the same on every run. No two movements have the same time.
class Traffic {
 public:
  static constexpr int warehouses = 300;
  static constexpr int products = 20;

  [[nodiscard]] static Bin bin(int warehouse, int product);

  /// The next `count` movements, which never take a bin below zero.
  [[nodiscard]] std::vector<Movement> history(int count);

  /// Receives, picks or counts stock once, at random. Copies of one `Traffic` do the same to any inventory.
  void work(const Inventory& inventory);

  [[nodiscard]] sw::Timestamp next_moment();

 private:
  [[nodiscard]] int below(int limit);

  std::minstd_rand random_;
  sw::Timestamp clock_ = std::chrono::sys_days{std::chrono::year{2025} / 3 / 1};
};

}  // namespace wms
