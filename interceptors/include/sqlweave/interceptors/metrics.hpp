#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

// What a factory has counted since it was built. `SessionFactory::metrics()` takes a copy.
namespace sqlweave {

/// How long something took, each time that it happened.
struct Durations {
  /// The most that each bucket but the last takes, in microseconds.
  static constexpr std::array<std::int64_t, 18> bounds{1,       5,       25,      100,       250,       500,
                                                       1'000,   2'500,   5'000,   10'000,    25'000,    50'000,
                                                       100'000, 250'000, 500'000, 1'000'000, 2'500'000, 10'000'000};

  std::uint64_t count = 0;
  std::chrono::nanoseconds total{};
  std::array<std::uint64_t, bounds.size() + 1> buckets{};  ///< Not cumulative: they add up to `count`.

  /// The bound of the bucket that holds this share of them, such as 0.99. Zero if there are none, and the largest
  /// duration if it is the last bucket.
  [[nodiscard]] std::chrono::nanoseconds quantile(double share) const noexcept;
};

struct StatementMetrics {
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;  ///< Refusals too.
  Durations latency;
};

/// One sharded table, over all data sources.
struct TableMetrics {
  Durations rewrite_time;  ///< Writing the SQL for physical tables, or finding it cached.
  Durations route_time;    ///< Finding the shards for a table reference or for new rows.
  /// For each data source, how many calls have reached each shard.
  std::map<std::string, std::vector<std::uint64_t>> shard_hits;

  // Only for a calculator that records its keys' shards.
  std::uint64_t suffix_cache_hits = 0;
  std::uint64_t suffix_cache_misses = 0;
  Durations assignment_waits;  ///< Taking the lock that assigns new keys.
  std::uint64_t assignment_retries = 0;

  /// From 0 to 1; 0 before the first look.
  [[nodiscard]] double suffix_cache_hit_rate() const noexcept;
};

struct PoolMetrics {
  std::size_t max_size = 0;
  std::size_t in_use = 0;
  std::size_t idle = 0;
  std::size_t waiting = 0;  ///< Callers who wait for a connection now.
  std::uint64_t borrows = 0;
  std::uint64_t waits = 0;  ///< Those that have ended, in a timeout too.
  std::chrono::nanoseconds wait_time{};
  std::uint64_t timeouts = 0;
};

struct Metrics {
  std::map<std::string, StatementMetrics> statements;  ///< By id; those that have been called.
  std::map<std::string, TableMetrics> tables;
  Durations data_source_route_time;               ///< Choosing a data source by a key.
  std::map<std::string, PoolMetrics> pools;       ///< By data source.
  std::map<std::string, std::uint64_t> refusals;  ///< By rule.

  /// In Prometheus's text format, version 0.0.4.
  [[nodiscard]] std::string to_prometheus() const;
};

}  // namespace sqlweave
