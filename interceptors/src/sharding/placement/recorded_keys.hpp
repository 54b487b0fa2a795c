#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <sqlweave/interceptors/events.hpp>
#include <vector>

#include "interceptors/src/metrics/meters.hpp"
#include "interceptors/src/sharding/placement/key_cache.hpp"
#include "interceptors/src/sharding/placement/key_table.hpp"
#include "interceptors/src/sharding/placement/shard_choice.hpp"

namespace sqlweave::sharding {

/// The assignments of one table's keys in one data source: how they are found, made and cached.
/// Safe to share between threads. Keys are values of the column's own type, and may repeat.
class RecordedKeys {
 public:
  RecordedKeys(const TableRule& rule, const Events& events, const Log& log)
      : rule_(&rule),
        events_(&events),
        log_(&log),
        meters_(metering::meters_of(events, rule.name, rule.shard_count)),
        chooser_(rule) {}

  [[nodiscard]] std::optional<int> cached(const ValueView& key) const {
    const std::optional<int> shard = cache_.find(key);
    if (meters_ != nullptr) [[unlikely]] {
      (shard ? meters_->suffix_cache_hits : meters_->suffix_cache_misses).add();
    }
    return shard;
  }

  enum class Miss : std::uint8_t {
    stays,
    look_again,  ///< Past the snapshot, and so that nobody assigns the key until the transaction ends.
    predict,
    assign,  ///< To the shard that the entry names, or else the calculator's choice.
  };

  /// Sets each entry's shard, and treats those that have none as `miss` says.
  void resolve(Database& database, std::span<Assignment> entries, Miss miss);

 private:
  class Note;
  using Batch = std::vector<Assignment*>;

  [[nodiscard]] Batch look_up(Database& database, const Batch& batch, bool lock);
  void assign(Database& database, const Batch& batch);
  void insert(Database& database, const Batch& batch, const std::vector<int>& chosen);
  void learn(Database& database, const Batch& found, const Batch& assigned);
  void announce(const Assignment& assignment, std::string_view source) const;
  [[nodiscard]] bool reads_uncommitted(Database& database);

  const TableRule* rule_;
  const Events* events_;
  const Log* log_;
  metering::TableMeters* meters_;
  KeyCache cache_;
  ShardChooser chooser_;
  std::atomic<Isolation> default_isolation_ = Isolation::database_default;
};

}  // namespace sqlweave::sharding
