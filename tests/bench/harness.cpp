#include "tests/bench/harness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <exception>
#include <map>
#include <span>
#include <stdexcept>

namespace sqlweave::bench {
namespace {

constexpr double round_nanoseconds = 5e6;

std::map<std::string_view, void (*)(Report&)>& benchmarks() {
  static std::map<std::string_view, void (*)(Report&)> all;
  return all;
}

double nanoseconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return (static_cast<double>(now.tv_sec) * 1e9) + static_cast<double>(now.tv_nsec);
}

/// The time that one operation took.
struct Sample {
  double cpu = 0;
  double wall = 0;
  std::uint64_t digest = 0;
};

using Round = std::vector<Sample>;

Sample measure(const Contender& contender, std::size_t first, std::size_t count) {
  if (contender.before) {
    contender.before();
  }
  Sample sample{.cpu = -nanoseconds(CLOCK_THREAD_CPUTIME_ID), .wall = -nanoseconds(CLOCK_MONOTONIC)};
  for (std::size_t number = first; number < first + count; ++number) {
    sample.digest = mix(sample.digest, contender.operation(number));
  }
  sample.wall = (sample.wall + nanoseconds(CLOCK_MONOTONIC)) / static_cast<double>(count);
  sample.cpu = (sample.cpu + nanoseconds(CLOCK_THREAD_CPUTIME_ID)) / static_cast<double>(count);
  if (contender.after) {
    contender.after();
  }
  return sample;
}

/// Each round starts with another contender, so that none always meets warm or cold caches.
Round run_round(const Comparison& comparison, std::size_t turn, std::size_t first, std::size_t count) {
  const std::vector<Contender>& contenders = comparison.contenders;
  Round round(contenders.size());
  for (std::size_t step = 0; step < contenders.size(); ++step) {
    const std::size_t index = (turn + step) % contenders.size();
    round[index] = measure(contenders[index], first, count);
  }
  for (std::size_t index = 1; index < contenders.size(); ++index) {
    if (round[index].digest != round.front().digest) {
      throw std::runtime_error(fmt::format("{}: the results of '{}' and '{}' differ", comparison.title,
                                           contenders[index].name, contenders.front().name));
    }
  }
  return round;
}

std::vector<Round> run_rounds(const Comparison& comparison) {
  std::size_t done = 0;
  const auto next_round = [&](std::size_t turn, std::size_t count) {
    done += count;
    return run_round(comparison, turn, done - count, count);
  };
  std::size_t count = std::max<std::size_t>(comparison.operations, 1);
  next_round(0, count);  // Warms up.
  while (comparison.operations == 0 &&
         next_round(0, count).front().cpu * static_cast<double>(count) < round_nanoseconds / 2) {
    count *= 2;
  }
  std::vector<Round> rounds;
  rounds.reserve(comparison.rounds);
  for (std::size_t turn = 0; turn < comparison.rounds; ++turn) {
    rounds.push_back(next_round(turn, count));
  }
  return rounds;
}

template <class Figure>
double median(const std::vector<Round>& rounds, Figure figure) {
  std::vector<double> figures(rounds.size());
  std::transform(rounds.begin(), rounds.end(), figures.begin(), figure);
  std::sort(figures.begin(), figures.end());
  return figures.at(figures.size() / 2);
}

std::string duration(double nanos) {
  if (nanos < 1e4) {
    return fmt::format("{:.0f} ns", nanos);
  }
  return nanos < 1e7 ? fmt::format("{:.1f} us", nanos / 1e3) : fmt::format("{:.1f} ms", nanos / 1e6);
}

}  // namespace

void Report::compare(const Comparison& comparison) {
  const std::vector<Round> rounds = run_rounds(comparison);
  const bool by_cpu = comparison.judged_by == Clock::cpu;
  const double Sample::* const judged = by_cpu ? &Sample::cpu : &Sample::wall;

  fmt::print("\n{:<56} {:>10} {:>10} {:>11}  target\n", comparison.title, "CPU", "wall",
             by_cpu ? "CPU ratio" : "wall ratio");
  for (std::size_t index = 0; index < comparison.contenders.size(); ++index) {
    const Contender& contender = comparison.contenders[index];
    // Within a round the contenders meet the same load, so ratios are taken there.
    const double ratio = median(rounds, [&](const Round& round) { return round[index].*judged / round[0].*judged; });
    std::string verdict;
    if (contender.target) {
      const bool met = ratio <= *contender.target;
      ++(met ? targets_met_ : targets_missed_);
      verdict = fmt::format("  {:6.2f} {}", *contender.target, met ? "met" : "MISSED");
    }
    fmt::print("  {:<54} {:>10} {:>10} {:>11.2f}{}\n", contender.name,
               duration(median(rounds, [&](const Round& round) { return round[index].cpu; })),
               duration(median(rounds, [&](const Round& round) { return round[index].wall; })), ratio, verdict);
  }
  std::fflush(stdout);
}

void Report::note(std::string_view title, std::string_view figure) { fmt::print("\n{:<56} {:>10}\n", title, figure); }

bool add_benchmark(std::string_view name, void (*run)(Report&)) { return benchmarks().emplace(name, run).second; }

}  // namespace sqlweave::bench

int main(int argc, char** argv) try {
  using namespace sqlweave::bench;
  const std::span wanted(argv + 1, argv + argc);
  Report report;
  bool found = false;
  for (const auto& benchmark : benchmarks()) {
    const auto selects = [&](const char* part) { return benchmark.first.find(part) != std::string_view::npos; };
    if (wanted.empty() || std::any_of(wanted.begin(), wanted.end(), selects)) {
      found = true;
      benchmark.second(report);
    }
  }
  if (!found) {
    fmt::print(stderr, "No benchmark has such a name. These exist:\n");
    for (const auto& benchmark : benchmarks()) {
      fmt::print(stderr, "  {}\n", benchmark.first);
    }
    return 2;
  }
  fmt::print("\nTargets: {} met, {} missed.\n", report.targets_met(), report.targets_missed());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
