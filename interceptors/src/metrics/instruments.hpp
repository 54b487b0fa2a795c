#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <sqlweave/interceptors/metrics.hpp>
#include <utility>

#include "interceptors/src/stripes.hpp"

// All are safe to share between threads, and take no lock.
namespace sqlweave::metering {

using Count = std::atomic<std::uint64_t>;
using Clock = std::chrono::steady_clock;

class Counter {
 public:
  void add() noexcept { stripes_.mine().fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t read() const noexcept;

 private:
  Stripes<Count> stripes_;
};

class Histogram {
 public:
  void add(std::chrono::nanoseconds elapsed) noexcept;
  [[nodiscard]] Durations read() const noexcept;

 private:
  struct Cells {
    std::atomic<std::int64_t> nanoseconds;
    std::array<Count, Durations::bounds.size() + 1> buckets;
  };

  Stripes<Cells> stripes_;
};

/// Adds the length of its life to a histogram. Given none, it does not read the clock.
class Timer {
 public:
  explicit Timer(Histogram* histogram) noexcept : histogram_(histogram) {
    if (histogram_ != nullptr) [[unlikely]] {
      start_ = Clock::now();
    }
  }
  /// For a member of meters that are null while metrics are off.
  template <class Meters>
  Timer(Meters* meters, Histogram Meters::* histogram) noexcept
      : Timer(meters == nullptr ? nullptr : &(meters->*histogram)) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  void stop() noexcept {
    if (histogram_ != nullptr) [[unlikely]] {
      std::exchange(histogram_, nullptr)->add(Clock::now() - start_);
    }
  }

 private:
  Histogram* histogram_;
  Clock::time_point start_;
};

}  // namespace sqlweave::metering
