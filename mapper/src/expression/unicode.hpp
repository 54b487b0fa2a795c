#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Java counts text in UTF-16 units, and ours is UTF-8.
namespace sqlweave::ognl {

/// Throws MappingError unless the text is UTF-8.
[[nodiscard]] std::u32string decode(std::string_view text);
[[nodiscard]] std::string encode(std::u32string_view characters);

[[nodiscard]] std::size_t utf16_length(std::string_view text);
/// Where the character with this UTF-16 index starts; `npos` if the text is shorter.
[[nodiscard]] std::size_t utf8_offset(std::string_view text, std::size_t utf16_index);

[[nodiscard]] std::string upper_case(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
/// Whether there is nothing but whitespace, such as the ideographic space.
[[nodiscard]] bool is_blank(std::string_view text);

}  // namespace sqlweave::ognl
