#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sqlweave::dynamic {

/// A stretch of a statement's text.
struct Stretch {
  enum class Type : std::uint8_t { end, literal, placeholder, substitution };

  Type type = Type::end;
  std::string_view text;  ///< A marker's includes its `#{` or `${` and its `}`.

  [[nodiscard]] std::string_view content() const { return text.substr(2, text.size() - 3); }
};

/// Cuts text at `#{...}` and `${...}`. A marker that is escaped with a backslash, or never closed, is literal.
class MarkerReader {
 public:
  /// `sigils` says which markers count: `#`, `$` or both. With both, a placeholder may hold substitutions.
  MarkerReader(std::string_view text, std::string_view sigils)
      : rest_(text), placeholders_(sigils.starts_with('#')), substitutions_(sigils.ends_with('$')) {}

  [[nodiscard]] Stretch next();

 private:
  [[nodiscard]] std::size_t find_marker(std::size_t from) const;
  [[nodiscard]] std::size_t find_end() const;
  Stretch take(Stretch::Type type, std::size_t length);

  std::string_view rest_;
  bool placeholders_;
  bool substitutions_;
  bool escaped_ = false;  // The text begins with a marker whose backslash has been skipped.
};

/// A marker's content with each `\}` as `}`.
[[nodiscard]] std::string unescape_braces(std::string_view content);

}  // namespace sqlweave::dynamic
