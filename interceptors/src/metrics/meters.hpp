#pragma once

#include <exception>
#include <memory>
#include <sqlweave/interceptors/database.hpp>
#include <sqlweave/interceptors/events.hpp>
#include <sqlweave/mapper/mapped_statement.hpp>
#include <string_view>
#include <vector>

#include "interceptors/src/metrics/instruments.hpp"

namespace sqlweave::metering {

/// Counts the calls that reach each shard of one table in one data source.
class ShardHits {
 public:
  explicit ShardHits(std::size_t shard_count);

  void add(std::size_t shard) noexcept { stripes_.mine()[shard].fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] std::vector<std::uint64_t> read() const;

 private:
  Stripes<std::vector<Count>> stripes_;
};

/// One sharded table's, over all data sources.
class TableMeters {
 public:
  explicit TableMeters(std::size_t shard_count);
  ~TableMeters();

  [[nodiscard]] ShardHits& hits(const DataSourceInfo& source);
  [[nodiscard]] TableMetrics read() const;

  Histogram rewrite_time;
  Histogram route_time;
  Histogram assignment_waits;
  Counter assignment_retries;
  Counter suffix_cache_hits;
  Counter suffix_cache_misses;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// What a factory counts while the setting `metrics` is on. Safe to share between threads: only a refusal, and the
/// first use of a statement or a table, take a lock.
class Meters {
 public:
  /// Beyond these, further names are counted together as `(other)`.
  static constexpr std::size_t max_statements = 10'000;
  static constexpr std::size_t max_rules = 1'000;

  Meters();
  ~Meters();

  /// Statements go by id, so their counts survive a reload.
  void count_call(const MappedStatement& statement, std::chrono::nanoseconds elapsed);
  void count_error(const MappedStatement& statement);
  /// Does nothing for an error that no rule has caused.
  void count_refusal(const std::exception& error);

  [[nodiscard]] TableMeters& table(std::string_view name, int shard_count);

  /// All but the pools, which count for themselves.
  [[nodiscard]] Metrics read() const;

  Histogram data_source_route_time;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A table's meters, or null while metrics are off.
[[nodiscard]] inline TableMeters* meters_of(const Events& events, std::string_view table, int shard_count) {
  return events.meters() == nullptr ? nullptr : &events.meters()->table(table, shard_count);
}

}  // namespace sqlweave::metering
