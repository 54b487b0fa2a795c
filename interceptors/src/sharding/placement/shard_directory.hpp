#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <sqlweave/interceptors/database.hpp>
#include <vector>

#include "interceptors/src/sharding/placement/shard_set.hpp"
#include "interceptors/src/sharding/state/table_schema.hpp"
#include "interceptors/src/sharding/table_rule.hpp"

namespace sqlweave {
class Events;
class Log;
}  // namespace sqlweave

namespace sqlweave::sharding {

/// Says which shard holds a key, for one table in one data source. Safe to share between threads.
/// Keys that the database holds equal get the same shard.
class ShardDirectory {
 public:
  ShardDirectory(const TableRule& rule, const Events& events, const Log& log);
  ShardDirectory(const ShardDirectory&) = delete;
  ShardDirectory& operator=(const ShardDirectory&) = delete;
  ~ShardDirectory();

  enum class Lookup : std::uint8_t {
    snapshot,  ///< For a plain read.
    latest,    ///< For a write or a locking read, whose snapshot may be older than an assignment.
  };

  /// Adds each shard that can hold a row for which `column = key` is true for one of `keys`: none for NULL or a key
  /// that was never assigned, and all for a key that proves nothing (a number against a text column on MySQL).
  /// It never assigns. A key that is cached or computed costs no round trip and no allocation.
  void locate(Database& database, const TableSchema& schema, std::span<const ValueView> keys, Lookup lookup,
              ShardSet& shards);

  /// The shards that can hold a key from `low` to `high`, both included; a null bound is open. All of them, unless
  /// the calculator keeps keys in order.
  [[nodiscard]] ShardSet locate_between(const Database& database, const TableSchema& schema, const ValueView& low,
                                        const ValueView& high) const;

  /// The shard for a row that stores each of `keys`, assigning new keys inside the caller's transaction (or each by
  /// itself, outside one). Throws `Refusal` for NULL, and for a key that the column would store as another value.
  void place(Database& database, const TableSchema& schema, std::span<const ValueView> keys, std::span<int> shards);

  /// What `place` would answer now. It changes nothing.
  void predict(Database& database, const TableSchema& schema, std::span<const ValueView> keys, std::span<int> shards);

 private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace sqlweave::sharding
