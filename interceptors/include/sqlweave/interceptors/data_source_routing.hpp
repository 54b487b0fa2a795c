#pragma once

#include <memory>
#include <span>
#include <sqlweave/interceptors/interceptor.hpp>
#include <sqlweave/mapper/extensions.hpp>
#include <sqlweave/mapper/settings.hpp>
#include <string>
#include <vector>

namespace sqlweave {

/// A data source set, as far as routing needs to know it.
struct RoutingRule {
  struct Shard {
    std::string data_source;
    Properties properties;  ///< `from` and `below` for the strategy `range`; `keys` for `lookup`.
  };

  std::string set;
  std::string key;  ///< An expression over the parameter.
  std::string strategy;
  std::vector<std::string> namespaces;
  std::vector<Shard> shards;
};

/// Sends each statement of a set's namespaces to the data source that its key selects, unless the caller named one.
/// A statement with no key, or with keys in two sources, is refused.
class DataSourceRouting final : public Interceptor {
 public:
  /// Throws `ConfigError` for a rule that cannot work.
  DataSourceRouting(const std::vector<RoutingRule>& rules, const Extensions& extensions);
  ~DataSourceRouting() override;

  Outcome intercept(Invocation& call, Next next) const override;

  /// The rule that routes the statement, or null. Throws `ConfigError` if two would.
  [[nodiscard]] const RoutingRule* rule_for(const MappedStatement& statement) const;

  /// Whether the statement is routed, and its parameter gives the key by name.
  [[nodiscard]] bool has_key(const MappedStatement& statement, const BoundSql& sql, const ValueView& parameter) const;

  /// Throws `ConfigError` for a pattern in `namespaces` that covers none of these.
  void expect_patterns_to_match(std::span<const MappedStatement* const> statements) const;

 private:
  class Route;

  [[nodiscard]] const Route* route_for(const MappedStatement& statement) const;

  std::vector<std::unique_ptr<const Route>> routes_;
  MemoKey route_key_;
};

}  // namespace sqlweave
