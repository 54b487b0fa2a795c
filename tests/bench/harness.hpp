#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/bench/tables.hpp"

// A benchmark is a function that sets up its contenders and hands them to `Report::compare`:
//
//     SQLWEAVE_BENCHMARK(render) {
//       report.compare({.title = "a <where> of six <if>s",
//                       .contenders = {{"by hand", [&](std::size_t n) { return by_hand(n).size(); }},
//                                      {"sqlweave", [&](std::size_t n) { return render(n).size(); }, 3.0}}});
//     }
namespace sqlweave::bench {

struct Contender {
  std::string name;
  /// Does the work once and returns a digest of its result. The argument counts this contender's operations from 0;
  /// every contender is given the same numbers, and must return the same digests.
  std::function<std::uint64_t(std::size_t)> operation;
  /// The most that it should take, as a multiple of the first contender.
  std::optional<double> target;
  /// Run before and after each round of operations, off the clock.
  std::function<void()> before;
  std::function<void()> after;
  /// For a rival: the least that it should take, as a multiple of the last contender.
  std::optional<double> beaten_by;
};

enum class Clock : std::uint8_t {
  cpu,  ///< The time that this thread spent running, which leaves out the server and other programs.
  wall,
};

struct Comparison {
  std::string title;
  std::vector<Contender> contenders;  ///< The first is the baseline.
  Clock judged_by = Clock::cpu;
  std::size_t rounds = 21;
  /// For each round. 0 chooses as many as take the baseline a few milliseconds.
  std::size_t operations = 0;
};

/// One job at a size and at ten times that size.
struct Growth {
  std::string title;
  std::size_t size = 0;
  /// Sets the job up, off the clock. The job returns how much it handled, which must be the size that it was given.
  std::function<std::function<std::size_t()>(std::size_t size)> prepare;
  Clock judged_by = Clock::cpu;
  std::size_t rounds = 5;
};

class Report {
 public:
  /// Runs the contenders in turn, round after round, and prints their medians. Throws if their digests differ.
  void compare(const Comparison& comparison);

  /// Prints the job's time and peak memory at both sizes. Throws if it handles another size than it was given.
  void grow(const Growth& growth);

  /// Prints a figure that is no comparison, such as peak memory.
  void note(std::string_view title, std::string_view figure);
  /// The same for one that has a target.
  void limit(std::string_view title, double figure, double most, std::string_view unit);

  [[nodiscard]] std::size_t targets_met() const noexcept { return targets_met_; }
  [[nodiscard]] std::size_t targets_missed() const noexcept { return targets_missed_; }

  /// The figures since the last call, for the manual.
  [[nodiscard]] Tables take_tables();

 private:
  std::string judge(bool met, std::string_view target);

  Tables tables_;
  std::size_t targets_met_ = 0;
  std::size_t targets_missed_ = 0;
};

/// Folds a value into a digest.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t digest, std::uint64_t value) noexcept {
  return (digest * 1'099'511'628'211U) ^ value;
}
[[nodiscard]] inline std::uint64_t mix(std::uint64_t digest, std::string_view text) noexcept {
  return mix(digest, std::hash<std::string_view>{}(text));
}

/// `sqlweave_bench NAME...` runs the benchmarks whose names contain one of the arguments, or else all.
/// With `--update` it also writes their figures into docs/performance.md.
bool add_benchmark(std::string_view name, void (*run)(Report&));

}  // namespace sqlweave::bench

#define SQLWEAVE_BENCHMARK(name)                                                                             \
  namespace {                                                                                                \
  struct Benchmark_##name {                                                                                  \
    static void run(::sqlweave::bench::Report& report);                                                      \
  };                                                                                                         \
  [[maybe_unused]] const bool added_##name = ::sqlweave::bench::add_benchmark(#name, Benchmark_##name::run); \
  }                                                                                                          \
  void Benchmark_##name::run(::sqlweave::bench::Report& report)
