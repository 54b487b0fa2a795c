#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <sqlweave/interceptors/interceptor.hpp>
#include <vector>

#include "interceptors/src/protection/call_control.hpp"
#include "interceptors/src/protection/result_guard.hpp"
#include "interceptors/src/protection/rule.hpp"

namespace sqlweave::protection {

/// One statement's passage under the rules that cover it. Later steps of the call find it in the `Invocation`.
class Admission {
 public:
  struct Covering {
    SharedRule rule;
    Rule::Cover cover;
    bool has_turn = false;
  };

  Admission(Invocation& call, std::vector<Covering> rules);
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  ~Admission();

  Outcome run(Next next);

  /// Table sharding is about to use these physical tables, of which negative ones are no shards. It `scans` if it uses
  /// every shard because nothing confines it.
  void reach(const DataSourceInfo& source, const sharding::TableRule& table, std::span<const int> shards, bool scans);

  /// If rows that go to `sink` are capped, how many of them show that there are too many.
  [[nodiscard]] std::optional<std::uint64_t> rows_worth_fetching(const RowSink* sink) const noexcept;

 private:
  void refuse_outright(const Rule& rule) const;
  void apply(Covering& covering);
  void count_call(Covering& covering);
  void count_connection(const Rule& rule, const DataSourceInfo& source, const sharding::TableRule& table, int shard);
  void admit(FunctionRef<void()> judge);
  [[nodiscard]] bool may_need_undoing() const;
  void expect_few_affected(std::int64_t rows) const;

  Invocation& call_;
  CallControl& control_;
  std::vector<Covering> rules_;
  std::size_t earlier_permits_;
  bool explaining_;
  RowSink* callers_sink_;
  ResultGuard results_;
  const Rule* affected_cap_ = nullptr;  // The strictest.
};

}  // namespace sqlweave::protection
