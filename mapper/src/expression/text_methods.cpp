#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sqlweave/mapper/errors.hpp>

#include "mapper/src/expression/methods.hpp"
#include "mapper/src/expression/pattern.hpp"
#include "mapper/src/expression/scope.hpp"
#include "mapper/src/expression/unicode.hpp"
#include "mapper/src/expression/values.hpp"

namespace sqlweave::ognl {
namespace {

using View = const ValueView&;
constexpr std::size_t npos = std::string_view::npos;

ValueView index_at(std::string_view text, std::size_t offset) {
  return offset == npos ? ValueView::of_integer(-1) : ValueView::of_unsigned(utf16_length(text.substr(0, offset)));
}

ValueView index_of(View self, Arguments arguments, Scope& scope) {
  const std::int64_t from = arguments.size() > 1 ? std::max<std::int64_t>(to_long(arguments[1]), 0) : 0;
  const std::string_view text = self.chars();
  return index_at(text,
                  text.find(text_argument(arguments[0], scope), utf8_offset(text, static_cast<std::size_t>(from))));
}

ValueView slice(std::string_view text, std::size_t from, std::size_t to) {
  const std::size_t end = utf8_offset(text, to);
  if (from > to || end == npos) {
    throw MappingError("the index is outside the text");
  }
  return ValueView::of_text(text.substr(0, end).substr(utf8_offset(text, from)));
}

ValueView substring(View self, Arguments arguments, Scope& /*scope*/) {
  return slice(self.chars(), static_cast<std::size_t>(to_long(arguments[0])),
               arguments.size() > 1 ? static_cast<std::size_t>(to_long(arguments[1])) : utf16_length(self.chars()));
}

ValueView char_at(View self, Arguments arguments, Scope& /*scope*/) {
  const auto index = static_cast<std::size_t>(to_long(arguments[0]));
  return slice(self.chars(), index, index + 1);
}

ValueView equals_ignore_case(View self, Arguments arguments, Scope& scope) {
  return ValueView::of_boolean(!arguments[0].is_null() &&
                               lower_case(self.chars()) == lower_case(text_argument(arguments[0], scope)));
}

ValueView replace(View self, Arguments arguments, Scope& scope) {
  const Pattern pattern = Pattern::literal(text_argument(arguments[0], scope));
  const std::string_view replacement = text_argument(arguments[1], scope);
  std::string escaped;
  for (const char c : replacement) {
    escaped.append(c == '$' || c == '\\' ? 1 : 0, '\\').push_back(c);
  }
  return scope.keep(pattern.replace(self.chars(), escaped, true));
}

template <bool All>
ValueView replace_matches(View self, Arguments arguments, Scope& scope) {
  return scope.keep(
      Pattern(text_argument(arguments[0], scope)).replace(self.chars(), text_argument(arguments[1], scope), All));
}

ValueView split(View self, Arguments arguments, Scope& scope) {
  const std::int64_t limit = arguments.size() > 1 ? to_long(arguments[1]) : 0;
  std::vector<ValueView> pieces;
  for (const std::string_view piece : Pattern(text_argument(arguments[0], scope)).split(self.chars(), limit)) {
    pieces.push_back(ValueView::of_text(piece));
  }
  return scope.keep_list(std::move(pieces));
}

ValueView concat(View self, Arguments arguments, Scope& scope) {
  const std::string_view tail = text_argument(arguments[0], scope);
  check_text_size(self.chars().size() + tail.size());
  return scope.keep(std::string(self.chars()).append(tail));
}

ValueView hash_code(View self, Arguments /*arguments*/, Scope& /*scope*/) {
  std::uint32_t hash = 0;
  for (const char32_t character : decode(self.chars())) {
    if (character > 0xFFFF) {
      hash = hash * 31 + 0xD7C0 + (character >> 10U);
    }
    hash = hash * 31 + (character > 0xFFFF ? 0xDC00 + (character & 0x3FFU) : character);
  }
  return ValueView::of_integer(static_cast<std::int32_t>(hash));
}

ValueView trim(View self, Arguments /*arguments*/, Scope& /*scope*/) {
  return ValueView::of_text(java_trim(self.chars()));
}

constexpr auto methods = std::to_array<MethodEntry>({
    {"length", 0, [](View self, Arguments, Scope&) { return ValueView::of_unsigned(utf16_length(self.chars())); }},
    {"isEmpty", 0, [](View self, Arguments, Scope&) { return ValueView::of_boolean(self.chars().empty()); }},
    {"isBlank", 0, [](View self, Arguments, Scope&) { return ValueView::of_boolean(is_blank(self.chars())); }},
    {"trim", 0, trim},
    {"strip", 0, trim},
    {"toString", 0, [](View self, Arguments, Scope&) { return self; }},
    {"name", 0, [](View self, Arguments, Scope&) { return self; }},  // Of an enum, which arrives as its name.
    {"toUpperCase", 0, [](View self, Arguments, Scope& scope) { return scope.keep(upper_case(self.chars())); }},
    {"toLowerCase", 0, [](View self, Arguments, Scope& scope) { return scope.keep(lower_case(self.chars())); }},
    {"equalsIgnoreCase", 1, equals_ignore_case},
    {"contentEquals", 1,
     [](View self, Arguments in, Scope& scope) {
       return ValueView::of_boolean(self.chars() == text_argument(in[0], scope));
     }},
    {"contains", 1,
     [](View self, Arguments in, Scope& scope) {
       return ValueView::of_boolean(self.chars().find(text_argument(in[0], scope)) != npos);
     }},
    {"startsWith", 1,
     [](View self, Arguments in, Scope& scope) {
       return ValueView::of_boolean(self.chars().starts_with(text_argument(in[0], scope)));
     }},
    {"endsWith", 1,
     [](View self, Arguments in, Scope& scope) {
       return ValueView::of_boolean(self.chars().ends_with(text_argument(in[0], scope)));
     }},
    {"indexOf", 1, index_of},
    {"indexOf", 2, index_of},
    {"lastIndexOf", 1,
     [](View self, Arguments in, Scope& scope) {
       return index_at(self.chars(), self.chars().rfind(text_argument(in[0], scope)));
     }},
    {"substring", 1, substring},
    {"substring", 2, substring},
    {"charAt", 1, char_at},
    {"concat", 1, concat},
    {"replace", 2, replace},
    {"replaceAll", 2, replace_matches<true>},
    {"replaceFirst", 2, replace_matches<false>},
    {"matches", 1,
     [](View self, Arguments in, Scope& scope) {
       return ValueView::of_boolean(Pattern(text_argument(in[0], scope)).matches(self.chars()));
     }},
    {"split", 1, split},
    {"split", 2, split},
    {"hashCode", 0, hash_code},
});

}  // namespace

std::span<const MethodEntry> text_methods() { return methods; }

std::string_view text_argument(const ValueView& argument, Scope& scope) {
  if (argument.is_null() || argument.is_compound()) {
    throw MappingError(fmt::format("the method takes text, not {}", describe(argument.kind())));
  }
  return (is_text(argument) ? argument : scope.keep(java_text(argument))).chars();
}

}  // namespace sqlweave::ognl
