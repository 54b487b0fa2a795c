#include "terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cwchar>

namespace sqlweave::cli {
namespace {

struct Character {
  wchar_t code = 0;
  std::size_t size = 1;
  bool valid = true;
};

// main() sets a UTF-8 locale.
Character first_character(std::string_view text) {
  Character character{static_cast<unsigned char>(text.front())};
  if (character.code < 0x80) {
    return character;
  }
  std::mbstate_t state{};
  const std::size_t size = std::mbrtowc(&character.code, text.data(), text.size(), &state);
  return size > text.size() ? Character{static_cast<unsigned char>(text.front()), 1, false}
                            : Character{character.code, size};
}

bool steers_terminal(wchar_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escape(std::string_view text, std::string_view kept) {
  std::string out;
  while (!text.empty()) {
    const Character character = first_character(text);
    const auto code = std::char_traits<wchar_t>::to_int_type(character.code);
    if ((character.valid && !steers_terminal(character.code)) || kept.find(text.front()) != std::string_view::npos) {
      out += text.substr(0, character.size);
    } else if (const std::size_t named = std::string_view("\n\r\t").find(text.front());
               named != std::string_view::npos) {
      out.append({'\\', "nrt"[named]});
    } else {
      out += !character.valid ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    }
    text.remove_prefix(character.size);
  }
  return out;
}

}  // namespace

std::string harmless(std::string_view text) { return escape(text, ""); }

std::string harmless_lines(std::string_view text) { return escape(text, "\n\t"); }

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += static_cast<std::size_t>(std::abs(wcwidth(character.code)));  // An unknown one is -1, and takes one.
    text.remove_prefix(character.size);
  }
  return width;
}

std::string styled(std::string_view text, Style style, std::FILE* stream) {
  const char* terminal = std::getenv("TERM");
  if (isatty(fileno(stream)) == 0 || std::getenv("NO_COLOR") != nullptr ||
      (terminal != nullptr && std::string_view(terminal) == "dumb")) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace sqlweave::cli
