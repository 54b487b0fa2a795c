#include "interceptors/src/protection/permits.hpp"

#include <utility>

namespace sqlweave::protection {

bool Permits::take(std::shared_ptr<Holders> holders, std::int64_t most, Until until) {
  // The entry comes first, so that a failed allocation leaves the count as it was.
  Holders& count = *held_.emplace_back(Held{std::move(holders), until}).holders;
  for (std::int64_t seen = count.load(std::memory_order_relaxed); seen < most;) {
    if (count.compare_exchange_weak(seen, seen + 1, std::memory_order_acquire, std::memory_order_relaxed)) {
      return true;
    }
  }
  held_.pop_back();
  return false;
}

void Permits::keep_first(std::size_t count) noexcept {
  while (held_.size() > count) {
    held_.back().holders->fetch_sub(1, std::memory_order_release);
    held_.pop_back();
  }
}

void Permits::give_back(bool keeps_connection) noexcept {
  const auto ended = std::partition(held_.begin(), held_.end(), [&](const Held& held) {
    return keeps_connection && held.until == Until::connection_returns;
  });
  keep_first(static_cast<std::size_t>(ended - held_.begin()));
}

}  // namespace sqlweave::protection
