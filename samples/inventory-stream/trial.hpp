#pragma once

#include <functional>
#include <string_view>

#include "inventory.hpp"
#include "traffic.hpp"

namespace wms {

/// Runs the application twice over, on the table that is being sharded and on one that never is, and compares.
class Trial {
 public:
  Trial(sw::SessionFactory sharded, sw::SessionFactory unsharded);

  void import_history(int movements);

  /// Prints what reaches the database for one write and one read.
  void show_sql() const;

  /// Keeps doing the same business on both, in another thread, for as long as `step` takes.
  void work_during(const std::function<void()>& step);

  /// Throws unless both give the same answers.
  void compare() const;

  /// Receives goods on both, and throws unless the sharded side's reads overlook them.
  void show_stale_read();

 private:
  void work_once();
  /// To the bin that `show_sql` is about.
  void deliver(int quantity);
  void explain(std::string_view label, std::string_view statement, const sw::Params& params) const;

  sw::SessionFactory factory_;
  Inventory sharded_;
  Inventory unsharded_;
  Traffic traffic_;
  int retries_ = 0;
};

}  // namespace wms
