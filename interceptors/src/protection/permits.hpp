#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace sqlweave::protection {

/// How many sessions hold one of a rule's permits.
using Holders = std::atomic<std::int64_t>;

/// The permits that one session holds. It needs one of each, however many statements it runs under it.
class Permits {
 public:
  enum class Until : std::uint8_t { call_ends, connection_returns };

  Permits() = default;
  Permits(const Permits&) = delete;
  Permits& operator=(const Permits&) = delete;
  ~Permits() { keep_first(0); }

  [[nodiscard]] std::size_t size() const noexcept { return held_.size(); }
  [[nodiscard]] bool holds(const Holders& holders) const noexcept {
    return std::any_of(held_.begin(), held_.end(), [&](const Held& held) { return held.holders.get() == &holders; });
  }

  /// False if `most` hold one already.
  [[nodiscard]] bool take(std::shared_ptr<Holders> holders, std::int64_t most, Until until);

  /// Gives back all that were taken since it had this size.
  void keep_first(std::size_t count) noexcept;

  /// No call is in progress and no rows are being streamed.
  void rest(bool keeps_connection) noexcept {
    if (!held_.empty()) [[unlikely]] {
      give_back(keeps_connection);
    }
  }

 private:
  struct Held {
    std::shared_ptr<Holders> holders;
    Until until;
  };

  void give_back(bool keeps_connection) noexcept;

  std::vector<Held> held_;
};

}  // namespace sqlweave::protection
