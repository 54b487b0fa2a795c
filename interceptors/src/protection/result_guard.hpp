#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <sqlweave/mapper/rows.hpp>

#include "interceptors/src/protection/rule.hpp"

namespace sqlweave::protection {

/// Stands before a call's sink, and holds its rows to the rules. A cursor's stream takes the rules along.
class ResultGuard final : public RowSink {
 public:
  explicit ResultGuard(RowSink* next) : next_(next) {}

  /// Follows the rule's `max_rows_returned`, if it has one that is stricter than the present.
  void cap_under(const SharedRule& rule);
  void time_out_under(SharedRule rule) { terms_.timing = std::move(rule); }

  [[nodiscard]] std::optional<std::uint64_t> rows_worth_fetching() const noexcept;
  /// Throws `RuleTimeout` if the error is the timeout that a rule has set.
  void blame_rule_for(const DatabaseError& error) const { terms_.blame_rule_for(error); }

  void consume(Rows& rows) override;
  [[nodiscard]] bool wants_stream() const override { return next_->wants_stream(); }
  void adopt(std::unique_ptr<Rows> stream) override;

 private:
  class GuardedRows;
  class GuardedStream;

  struct Terms {
    void blame_rule_for(const DatabaseError& error) const;

    SharedRule capping;
    SharedRule timing;
    std::int64_t most_rows = std::numeric_limits<std::int64_t>::max();
    std::int64_t rows = 0;
  };

  RowSink* next_;
  Terms terms_;
};

}  // namespace sqlweave::protection
