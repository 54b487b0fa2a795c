#include "mapper/src/dynamic/surroundings.hpp"

#include <algorithm>
#include <utility>

#include "mapper/src/text/strings.hpp"

namespace sqlweave::dynamic {
namespace {

/// Follows a statement's tokens to tell what belongs next.
class Expectation {
 public:
  [[nodiscard]] Spot next() const { return levels_.back().next; }

  [[nodiscard]] bool after_value(const Token& previous) const {
    return (next() == Spot::value || next() == Spot::values) &&
           (previous.kind == TokenKind::string || previous.kind == TokenKind::number || previous.is("?") ||
            previous.is(")") || previous.is("null"));
  }

  void pass(const Token& token, const Token& previous) {
    Level& level = levels_.back();
    level.creating = level.creating || (level.next == Spot::statement_start && token.is("create"));
    level.next = level.next == Spot::statement_start ? Spot::other : level.next;
    if (token.kind == TokenKind::word && !previous.is(".")) {
      pass_word(token, previous, level);
    } else if (token.is("(")) {
      const Spot inside = inside_parentheses(previous, level);
      levels_.push_back({.next = inside, .after_comma = inside, .creating = level.creating});
    } else if (token.is(")") && levels_.size() > 1) {
      levels_.pop_back();
    } else if (token.is(",")) {
      level.next = level.after_comma;
    } else if (token.is(";")) {
      levels_.assign(1, {});
    } else if (token.kind == TokenKind::symbol && token.text.find_first_of("=<>~") != std::string_view::npos) {
      level.next = Spot::value;
    }
  }

 private:
  struct Level {
    Spot next = Spot::statement_start;
    Spot after_comma = Spot::other;
    bool in_between = false;
    bool creating = false;  ///< In CREATE, where LIKE may name a table.
  };

  static Spot inside_parentheses(const Token& previous, const Level& level) {
    // `a = VALUES(a)` names a column.
    if (level.next == Spot::table || (previous.is("values") && level.next == Spot::value)) {
      return Spot::other;
    }
    return level.next;
  }

  static void pass_word(const Token& word, const Token& previous, Level& level) {
    if ((word.is("and") && std::exchange(level.in_between, false)) || (word.is("from") && previous.is("distinct"))) {
      return;
    }
    if (word.is("like") && level.creating && (level.next == Spot::table || previous.is("("))) {
      level.next = Spot::table;
    } else if (is_one_of(word, " like ilike rlike regexp glob match between is against ")) {
      level.next = Spot::value;
      level.in_between = word.is("between");
    } else if (word.is("in")) {
      level.next = Spot::values;
    } else if (is_one_of(word, " values limit offset ") && (!word.is("values") || level.next != Spot::value)) {
      level.next = level.after_comma = Spot::values;
    } else if (is_one_of(word, " from join update into table truncate using ")) {
      level.next = level.after_comma = Spot::table;
    } else if (is_one_of(word, " select with where set by having on returning union except intersect ")) {
      level.next = level.after_comma = Spot::other;
    } else if (is_one_of(word, " and or when then else end as ") && level.after_comma != Spot::values &&
               level.after_comma != Spot::value) {
      level.next = Spot::other;
    }
  }

  std::vector<Level> levels_{Level{}};
};

Surroundings inside_string(const Token& token, const Token& previous, Dialect dialect) {
  const char prefix = text::lower(token.text.front());
  const char quote = prefix == '"' ? '"' : '\'';
  // On PostgreSQL a string that continues another keeps that one's way of escaping.
  const bool continued = dialect == Dialect::postgresql && (previous.kind == TokenKind::string || previous.is("&"));
  if (prefix == '$' || prefix == 'x' || prefix == 'b' || continued) {
    return {Spot::odd_string};
  }
  return {dialect == Dialect::mysql || prefix == 'e' ? Spot::escape_string : Spot::string, quote};
}

/// Whether the author wrote a letter in the run of word characters and dots that holds this offset.
bool is_in_name(std::string_view skeleton, std::size_t offset) {
  const auto ends_run = [](char c) { return !text::is_word_char(c) && c != '.'; };
  const std::string_view before = skeleton.substr(0, offset);
  const std::string_view after = skeleton.substr(offset);
  const auto decides = [&](char c) { return ends_run(c) || (!text::is_digit(c) && c != '.'); };
  const auto left = std::find_if(before.rbegin(), before.rend(), decides);
  const auto* right = std::find_if(after.begin(), after.end(), decides);
  return (left != before.rend() && !ends_run(*left)) || (right != after.end() && !ends_run(*right));
}

}  // namespace

Draft replace_untrusted(const Draft& draft, FunctionRef<std::string(const Mark&)> replace) {
  Draft result;
  std::size_t copied = 0;
  for (const Mark& mark : draft.marks) {
    const std::size_t offset = std::max(copied, mark.offset);
    result.append(std::string_view(draft.text).substr(copied, offset - copied));
    result.append(mark.type == Mark::Type::untrusted ? replace(mark) : draft.text.substr(offset, mark.size), mark);
    copied = offset + mark.size;
  }
  result.append(std::string_view(draft.text).substr(copied));
  return result;
}

Draft skeleton_of(const Draft& draft) {
  return replace_untrusted(draft, [](const Mark& /*mark*/) { return std::string("0"); });
}

std::vector<Surroundings> survey(const Draft& skeleton, Dialect dialect) {
  std::vector<Surroundings> found;
  Expectation expectation;
  Token previous;
  bool after_interval = false;  // `INTERVAL ${n}` has just passed, and its unit is next.
  auto mark = skeleton.marks.begin();
  for (const Token& token : lex(skeleton.text, dialect)) {
    const std::size_t earlier = found.size();
    for (; mark != skeleton.marks.end() && mark->offset < skeleton.offset_of(token) + token.text.size(); ++mark) {
      if (mark->type != Mark::Type::untrusted) {
        continue;
      }
      if (token.kind == TokenKind::string) {
        found.push_back(inside_string(token, previous, dialect));
      } else if (token.kind == TokenKind::quoted_name) {
        found.push_back({Spot::quoted_name});
      } else if (token.kind == TokenKind::comment) {
        found.push_back({is_live_comment(token) ? Spot::live_comment : Spot::comment});
      } else {
        found.push_back({.spot = expectation.next(),
                         .in_name = is_in_name(skeleton.text, mark->offset),
                         .after_value = after_interval || expectation.after_value(previous)});
      }
    }
    // A substitution may be empty, so what follows it must not rely on it.
    const bool substituted = found.size() > earlier && token.kind == TokenKind::number;
    after_interval = substituted && previous.is("interval");
    if (token.kind != TokenKind::comment && !substituted) {
      expectation.pass(token, std::exchange(previous, token));
    }
  }
  return found;
}

}  // namespace sqlweave::dynamic
