#pragma once

#include <chrono>
#include <ctime>

namespace sqlweave {

/// A steady clock that is right to a few milliseconds, at a fraction of the exact one's cost.
[[nodiscard]] inline std::chrono::nanoseconds coarse_ticks() noexcept {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

[[nodiscard]] inline std::chrono::milliseconds coarse_now() noexcept {
  return std::chrono::duration_cast<std::chrono::milliseconds>(coarse_ticks());
}

}  // namespace sqlweave
