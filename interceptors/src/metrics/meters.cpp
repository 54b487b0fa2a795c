#include "interceptors/src/metrics/meters.hpp"

#include <limits>
#include <map>
#include <mutex>
#include <sqlweave/interceptors/protection_rule.hpp>

namespace sqlweave::metering {
namespace {

/// Meters by name, whose addresses never change.
template <class Meter>
class Named {
 public:
  explicit Named(std::size_t most = std::numeric_limits<std::size_t>::max()) : most_(most) {}

  template <class... Arguments>
  Meter& get(std::string_view name, Arguments... arguments) {
    const std::lock_guard lock(mutex_);
    const bool fits = meters_.size() < most_ || meters_.contains(name);
    return meters_.try_emplace(std::string(fits ? name : "(other)"), arguments...).first->second;
  }

  [[nodiscard]] auto read() const {
    std::map<std::string, decltype(std::declval<Meter>().read())> values;
    const std::lock_guard lock(mutex_);
    for (const auto& [name, meter] : meters_) {
      values.emplace_hint(values.end(), name, meter.read());
    }
    return values;
  }

 private:
  std::size_t most_;
  mutable std::mutex mutex_;
  std::map<std::string, Meter, std::less<>> meters_;
};

struct StatementMeters {
  [[nodiscard]] StatementMetrics read() const {
    const std::uint64_t failed = errors.read();
    const Durations durations = latency.read();
    return {.calls = durations.count, .errors = failed, .latency = durations};
  }

  Histogram latency;
  Counter errors;
};

}  // namespace

ShardHits::ShardHits(std::size_t shard_count) {
  stripes_.for_each([&](std::vector<Count>& counts) { counts = std::vector<Count>(shard_count); });
}

std::vector<std::uint64_t> ShardHits::read() const {
  std::vector<std::uint64_t> sums;
  stripes_.for_each([&](const std::vector<Count>& counts) {
    sums.resize(counts.size());
    for (std::size_t shard = 0; shard < counts.size(); ++shard) {
      sums[shard] += counts[shard].load(std::memory_order_relaxed);
    }
  });
  return sums;
}

struct TableMeters::State {
  std::size_t shard_count = 0;
  Named<ShardHits> hits;
  MemoKey hits_key;
  Memo memo;
};

TableMeters::TableMeters(std::size_t shard_count) : state_(std::make_unique<State>()) {
  state_->shard_count = shard_count;
}

TableMeters::~TableMeters() = default;

ShardHits& TableMeters::hits(const DataSourceInfo& source) {
  State& state = *state_;
  return *state.memo.get(state.hits_key, &source, [&] { return &state.hits.get(source.name, state.shard_count); });
}

TableMetrics TableMeters::read() const {
  return {.rewrite_time = rewrite_time.read(),
          .route_time = route_time.read(),
          .shard_hits = state_->hits.read(),
          .suffix_cache_hits = suffix_cache_hits.read(),
          .suffix_cache_misses = suffix_cache_misses.read(),
          .assignment_waits = assignment_waits.read(),
          .assignment_retries = assignment_retries.read()};
}

struct Meters::State {
  StatementMeters& of(const MappedStatement& statement) {
    return *statement.memo.get(statement_key, [&] { return &statements.get(statement.id); });
  }

  Named<StatementMeters> statements{max_statements};
  Named<Counter> refusals{max_rules};
  Named<TableMeters> tables;
  MemoKey statement_key;
};

Meters::Meters() : state_(std::make_unique<State>()) {}

Meters::~Meters() = default;

void Meters::count_call(const MappedStatement& statement, std::chrono::nanoseconds elapsed) {
  state_->of(statement).latency.add(elapsed);
}

void Meters::count_error(const MappedStatement& statement) { state_->of(statement).errors.add(); }

void Meters::count_refusal(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) {
    state_->refusals.get(refusal->rule()).add();
  } else if (const auto* timeout = dynamic_cast<const RuleTimeout*>(&error)) {
    state_->refusals.get(timeout->rule()).add();
  }
}

TableMeters& Meters::table(std::string_view name, int shard_count) {
  return state_->tables.get(name, static_cast<std::size_t>(shard_count));
}

Metrics Meters::read() const {
  return {.statements = state_->statements.read(),
          .tables = state_->tables.read(),
          .data_source_route_time = data_source_route_time.read(),
          .refusals = state_->refusals.read()};
}

}  // namespace sqlweave::metering
