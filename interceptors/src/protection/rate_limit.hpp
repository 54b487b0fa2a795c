#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

namespace sqlweave::protection {

/// A token bucket in one atomic number: the time at which it will be full again.
class RateLimit {
 public:
  RateLimit(double per_second, std::int64_t burst)
      : interval_(static_cast<std::int64_t>(1e9 / per_second)), depth_(interval_ * burst) {}

  /// False if no token is left.
  [[nodiscard]] bool take(std::chrono::nanoseconds now) noexcept {
    std::int64_t full_at = full_at_.load(std::memory_order_relaxed);
    for (;;) {
      const std::int64_t later = std::max(full_at, now.count()) + interval_;
      if (later - now.count() > depth_) {
        return false;
      }
      if (full_at_.compare_exchange_weak(full_at, later, std::memory_order_relaxed)) {
        return true;
      }
    }
  }

  void give_back() noexcept { full_at_.fetch_sub(interval_, std::memory_order_relaxed); }

 private:
  std::int64_t interval_;
  std::int64_t depth_;
  std::atomic<std::int64_t> full_at_ = 0;
};

}  // namespace sqlweave::protection
