#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sqlweave::xml {

inline constexpr std::size_t max_file_size = std::size_t{16} << 20U;

/// A file's bytes. Throws `SyntaxError` if it cannot be read or is too large.
[[nodiscard]] std::string read_bytes(const std::string& path);

/// An XML file as UTF-8 with `\n` line ends, from the encoding that its byte order mark or declaration names.
/// Throws `SyntaxError`.
[[nodiscard]] std::string decode_xml(std::string_view bytes);

[[nodiscard]] constexpr std::string_view without_byte_order_mark(std::string_view utf8) {
  return utf8.substr(utf8.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Turns `\r\n` and a lone `\r` into `\n`.
void unify_line_ends(std::string& text);

}  // namespace sqlweave::xml
