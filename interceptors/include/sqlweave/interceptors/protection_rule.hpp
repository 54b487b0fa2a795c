#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <sqlweave/mapper/errors.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sqlweave {

/// Limits for the statements that it covers. Where several rules cover one, all of them hold.
struct ProtectionRule {
  std::string name{};  ///< Letters, digits, `-`, `_` and `.`.

  // A statement is covered if each list that is not empty has an entry for it.
  std::vector<std::string> statements{};  ///< Whole ids, or patterns such as `orders.find*`.
  std::vector<std::string> namespaces{};  ///< `orders.*` covers `orders` and `orders.archive`.
  std::vector<std::string> tables{};      ///< Tables that the SQL names, or single shards such as `stock_7`.

  bool block = false;
  /// Calls of all that it covers, together.
  std::optional<double> max_per_second{};
  /// How many may come at once under `max_per_second`; by default one second's worth.
  std::optional<std::int64_t> burst{};
  /// Calls in progress and open cursors of all that it covers, together.
  std::optional<std::int64_t> max_concurrent{};
  /// For each shard of a sharded table in each data source. A transaction counts until it ends.
  std::optional<std::int64_t> max_connections{};
  std::optional<std::int64_t> max_rows_returned{};
  /// For a whole call or batch, which is rolled back if it changes more.
  std::optional<std::int64_t> max_rows_affected{};
  /// It can only shorten the statement's or the call's own.
  std::optional<std::chrono::milliseconds> timeout{};
  bool forbid_ddl = false;
  bool forbid_all_shard_scans = false;

  friend bool operator==(const ProtectionRule&, const ProtectionRule&) = default;
};

/// The protector has turned a call down. `rule()` is the rule's name. An open transaction can go on.
class RuleRefusal : public Refusal {
 public:
  enum class Limit : std::uint8_t {
    conditions_dropped,
    block,
    rate,
    concurrency,
    connections,
    rows_returned,
    rows_affected,
    ddl,
    all_shard_scan,
  };

  RuleRefusal(std::string_view rule, Limit limit, std::string_view reason) : Refusal(rule, reason), limit_(limit) {}

  [[nodiscard]] Limit limit() const noexcept { return limit_; }

  /// Whether it was only the load, so that the same call may pass later.
  [[nodiscard]] bool retryable() const noexcept {
    return limit_ == Limit::rate || limit_ == Limit::concurrency || limit_ == Limit::connections;
  }

 private:
  Limit limit_;
};

/// The database has stopped a statement at a rule's timeout. That may end an open transaction, as any timeout may, so
/// this is a `DatabaseError` of the kind `statement_timeout`.
class RuleTimeout : public DatabaseError {
 public:
  RuleTimeout(std::string_view rule, const DatabaseError& cause);

  [[nodiscard]] const std::string& rule() const noexcept { return *rule_; }

 private:
  std::shared_ptr<const std::string> rule_;
};

}  // namespace sqlweave
