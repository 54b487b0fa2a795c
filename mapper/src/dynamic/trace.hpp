#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sqlweave::dynamic {

struct Arm;

/// What a `${}` gave.
struct Substituted {
  enum class Trust : char { text, truth_value, trusted };

  std::string_view text;
  Trust trust = Trust::text;
};

/// All that a statement's text depends on, asked for in the order of rendering.
class Decisions {
 public:
  Decisions() = default;
  Decisions(const Decisions&) = delete;
  Decisions& operator=(const Decisions&) = delete;
  virtual ~Decisions() = default;

  /// How many arms, from `first` on, are passed over.
  virtual std::size_t arms_skipped(const Arm* first) = 0;
  virtual std::size_t turns() = 0;
  virtual Substituted substitution() = 0;
};

/// One call's decisions in a few bytes. Equal traces give equal SQL, so the text need not be built to be looked up.
class Trace {
 public:
  void add(std::size_t number) {
    for (; number >= 0x80; number >>= 7U) {
      bytes_ += static_cast<char>(number | 0x80U);
    }
    bytes_ += static_cast<char>(number);
  }

  void add(const Substituted& substituted) {
    add(static_cast<std::size_t>(substituted.trust));
    add(substituted.text.size());
    bytes_ += substituted.text;
  }

  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }

 private:
  std::string bytes_;
};

class Replay final : public Decisions {
 public:
  explicit Replay(std::string_view trace) : rest_(trace) {}

  std::size_t arms_skipped(const Arm* /*first*/) override { return number(); }
  std::size_t turns() override { return number(); }

  Substituted substitution() override {
    const auto trust = static_cast<Substituted::Trust>(number());
    const std::size_t size = number();
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return {text, trust};
  }

 private:
  std::size_t number() {
    std::size_t result = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      result |= std::size_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return result;
      }
    }
  }

  std::string_view rest_;
};

}  // namespace sqlweave::dynamic
