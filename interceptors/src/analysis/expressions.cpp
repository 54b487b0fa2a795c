#include <algorithm>
#include <sqlweave/interceptors/analysis/expressions.hpp>

#include "interceptors/src/analysis/empty_lists.hpp"
#include "mapper/src/text/strings.hpp"

namespace sqlweave::analysis {
namespace {

std::optional<Constant> number(const std::string& digits) {
  if (const std::optional<std::int64_t> whole = text::parse_integer(digits)) {
    return Constant{.literal = *whole};
  }
  // An exponent makes a floating-point number, and MySQL's 0x... is a string.
  if (digits.find_first_not_of("-.0123456789") != std::string::npos) {
    return std::nullopt;
  }
  return Constant{.literal = Decimal{digits}};
}

std::optional<Constant> read_constant(const Tokens& tokens, TokenRange range) {
  // These casts leave a key as it is.
  if (range.size() == 3 && tokens.is(range.begin + 1, "::") &&
      tokens.is_any(range.begin + 2, {"text", "varchar", "uuid"})) {
    range.end = range.begin + 1;
  }
  const Token& last = tokens[range.end - 1];
  if (range.size() == 2 && tokens.is(range.begin, "-") && last.kind == TokenKind::number) {
    return number("-" + std::string(last.text));
  }
  if (range.size() != 1) {
    return std::nullopt;
  }
  if (last.kind == TokenKind::placeholder) {
    return Constant{.parameter = last.parameter};
  }
  if (last.kind == TokenKind::number) {
    return number(std::string(last.text));
  }
  if (last.kind == TokenKind::string && last.text.starts_with('\'') &&
      (tokens.dialect() != Dialect::mysql || last.text.find('\\') == std::string_view::npos)) {
    return Constant{.literal = last.name()};
  }
  return last.is("null") ? std::optional(Constant{}) : std::nullopt;
}

/// Whether a literal compares with another, or with itself, so that the comparison holds.
bool holds(const Tokens& tokens, TokenRange comparison) {
  const std::uint32_t sign =
      tokens.find(comparison, {"=", "==", "<=>", "<=", ">=", "<>", "!=", "<", ">", "like", "is"});
  const std::optional<Constant> left = constant(tokens, {comparison.begin, sign});
  if (!left || left->parameter || left->literal.is_null()) {
    return false;
  }
  if (sign == comparison.end) {
    return left->literal != Value(0);
  }
  const std::optional<Constant> right = constant(tokens, {sign + 1, comparison.end});
  if (!right || right->parameter || right->literal.is_null()) {
    return false;
  }
  const bool numbers = left->literal.view().is_number() && right->literal.view().is_number();
  const std::weak_ordering order = numbers ? left->literal.as<Decimal>() <=> right->literal.as<Decimal>()
                                           : to_string(left->literal) <=> to_string(right->literal);
  if (std::is_eq(order)) {
    return !tokens.is_any(sign, {"<>", "!=", "<", ">"});
  }
  return tokens.is_any(sign, {"<>", "!="}) ||
         (std::is_lt(order) ? tokens.is_any(sign, {"<", "<="}) : tokens.is_any(sign, {">", ">="}));
}

/// `x IS NOT TRUE`, `(x) = FALSE` and the like.
struct TruthTest {
  TokenRange operand;
  bool negates = false;
};

std::optional<TruthTest> truth_test(const Tokens& tokens, TokenRange condition) {
  const TokenRange plain = tokens.unwrapped(condition);
  const std::uint32_t last = plain.end - 1;
  const bool wants_false = tokens.is(last, "false") || tokens[last].text == "0";
  if (plain.size() < 3 || !(wants_false || tokens.is(last, "true") || tokens[last].text == "1")) {
    return std::nullopt;
  }
  if (tokens.starts(last - 2, {"is", "not"})) {
    return plain.size() > 3 ? std::optional(TruthTest{{plain.begin, last - 2}, !wants_false}) : std::nullopt;
  }
  const bool bracketed = tokens.is(plain.begin, "(") && tokens.after(plain.begin) == last - 1;
  if (tokens.is(last - 1, "is") || (bracketed && tokens.is_any(last - 1, {"=", "==", "<=>", "<>", "!="}))) {
    return TruthTest{{plain.begin, last - 1}, wants_false != tokens.is_any(last - 1, {"<>", "!="})};
  }
  return std::nullopt;
}

/// Whether an empty list makes the condition false for every row.
bool never_holds(const Tokens& tokens, TokenRange condition) {
  const Junction top = junction(tokens, condition);
  const auto operand_fails = [&](TokenRange operand) { return never_holds(tokens, operand); };
  switch (top.op) {
    case Junction::Operator::all:
      return std::any_of(top.operands.begin(), top.operands.end(), operand_fails);
    case Junction::Operator::any:
      return std::all_of(top.operands.begin(), top.operands.end(), operand_fails);
    case Junction::Operator::negation:
      return always_true(tokens, top.operands.front());
    case Junction::Operator::none:
      break;
  }
  if (const std::optional<TruthTest> test = truth_test(tokens, condition)) {
    return test->negates ? always_true(tokens, test->operand) : never_holds(tokens, test->operand);
  }
  const std::optional<EmptyMembership> membership = empty_membership(tokens, condition);
  return membership && !membership->holds;
}

/// Whether the token before a name ends a value, so that the name can only be its alias.
bool ends_value(const Tokens& tokens, std::uint32_t index) {
  if (tokens[index].kind == TokenKind::symbol) {
    return tokens.is_any(index, {")", "]"});
  }
  return !tokens.is_any(index,
                        {"and", "or",  "xor",     "not",    "is",     "like", "ilike", "glob", "regexp", "rlike",
                         "div", "mod", "collate", "escape", "binary", "from", "zone",  "over", "in",     "interval"});
}

}  // namespace

std::optional<Constant> constant(const Tokens& tokens, TokenRange range) {
  std::optional<Constant> found = read_constant(tokens, tokens.unwrapped(range));
  if (found) {
    found->tokens = range;
  }
  return found;
}

Junction junction(const Tokens& tokens, TokenRange condition) {
  condition = tokens.unwrapped(condition);
  const bool mysql = tokens.dialect() == Dialect::mysql;
  // These bind more loosely than AND, and what || means depends on the server's mode.
  if (mysql && tokens.find(condition, {"xor", "||", ":="}) != condition.end) {
    return {.operands = {condition}};
  }
  if (std::vector<TokenRange> operands = tokens.split(condition, {"or"}); operands.size() > 1) {
    return {.op = Junction::Operator::any, .operands = std::move(operands)};
  }
  if (std::vector<TokenRange> operands = tokens.split(condition, {"and", mysql ? "&&" : "and"}); operands.size() > 1) {
    return {.op = Junction::Operator::all, .operands = std::move(operands)};
  }
  if (tokens.starts(condition.begin, {"not", "("}) && tokens.after(condition.begin + 1) == condition.end) {
    return {.op = Junction::Operator::negation, .operands = {{condition.begin + 1, condition.end}}};
  }
  return {.operands = {condition}};
}

std::vector<TokenRange> conjuncts(const Tokens& tokens, TokenRange condition) {
  const Junction top = junction(tokens, condition);
  if (top.op != Junction::Operator::all) {
    return condition.empty() ? std::vector<TokenRange>{} : std::vector{condition};
  }
  std::vector<TokenRange> all;
  for (const TokenRange operand : top.operands) {
    const std::vector<TokenRange> inner = conjuncts(tokens, operand);
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

bool always_true(const Tokens& tokens, TokenRange condition) {
  const Junction top = junction(tokens, condition);
  const auto operand_holds = [&](TokenRange operand) { return always_true(tokens, operand); };
  if (top.op == Junction::Operator::all) {
    return std::all_of(top.operands.begin(), top.operands.end(), operand_holds);
  }
  if (top.op == Junction::Operator::any) {
    return std::any_of(top.operands.begin(), top.operands.end(), operand_holds);
  }
  if (top.op == Junction::Operator::negation) {
    return never_holds(tokens, top.operands.front());
  }
  if (const std::optional<EmptyMembership> membership = empty_membership(tokens, condition)) {
    return membership->holds;
  }
  if (const std::optional<TruthTest> test = truth_test(tokens, condition);
      test && (test->negates ? never_holds(tokens, test->operand) : always_true(tokens, test->operand))) {
    return true;
  }
  const TokenRange plain = tokens.unwrapped(condition);
  return plain.empty() || (plain.size() == 1 && tokens.is(plain.begin, "true")) ||
         (plain.size() == 2 && tokens.starts(plain.begin, {"not", "false"})) ||
         (plain.size() == 3 && tokens.starts(plain.begin, {"true", "=", "true"})) || holds(tokens, plain);
}

std::vector<SelectItem> select_items(const Tokens& tokens, const Block& block) {
  std::vector<SelectItem> items;
  for (const TokenRange whole : tokens.split(block.items)) {
    SelectItem item{.whole = whole, .expression = whole};
    const std::uint32_t last = whole.end - 1;
    const bool nameable =
        tokens[last].is_name() || (tokens[last].kind == TokenKind::string && !tokens[last - 1].is_name());
    // In `INTERVAL 1 DAY` the last word is a unit.
    const bool keyword = tokens.is_any(last, {"end", "null", "true", "false", "isnull", "notnull"}) ||
                         tokens.is_any(last - 2, {"interval"}) || tokens.is_any(last, {"precision", "varying"});
    if (whole.size() > 2 && tokens.is(last - 1, "as")) {
      item = {.whole = whole, .expression = {whole.begin, last - 1}, .alias = last};
    } else if (whole.size() > 1 && nameable && !keyword && ends_value(tokens, last - 1)) {
      item = {.whole = whole, .expression = {whole.begin, last}, .alias = last};
    }
    items.push_back(item);
  }
  return items;
}

std::vector<OrderItem> order_items(const Tokens& tokens, TokenRange list) {
  std::vector<OrderItem> items;
  for (const TokenRange item : tokens.split(list)) {
    const std::uint32_t direction = tokens.find_if(item, [&](std::uint32_t index) {
      return tokens.is_any(index, {"asc", "desc", "using"}) ||
             (tokens.is(index, "nulls") && tokens.is_any(index + 1, {"first", "last"}));
    });
    items.push_back({.expression = {item.begin, direction}, .direction = {direction, item.end}});
  }
  return items;
}

std::optional<TokenRange> sorted_expression(const Tokens& tokens, const std::vector<SelectItem>& items,
                                            TokenRange expression) {
  const TokenRange plain = tokens.unwrapped(expression);
  if (plain.size() != 1) {
    return expression;
  }
  const std::optional<std::int64_t> position = text::parse_integer(tokens[plain.begin].text);
  for (std::size_t index = 0; index < items.size(); ++index) {
    const SelectItem& item = items[index];
    if (position && tokens.is(item.whole.end - 1, "*")) {
      return std::nullopt;
    }
    if (position ? *position == static_cast<std::int64_t>(index) + 1
                 : item.alias && tokens[plain.begin].is_name() && tokens.names(*item.alias, tokens.name(plain.begin))) {
      return item.expression;
    }
  }
  return position ? std::nullopt : std::optional(expression);
}

std::optional<Limit> constant_limit(const Tokens& tokens, const Clause& clause) {
  Limit limit;
  const TokenRange whole = clause.whole();
  for (std::uint32_t index = whole.begin; index < whole.end; ++index) {
    if (tokens[index].kind != TokenKind::number && tokens[index].kind != TokenKind::placeholder) {
      if (!tokens.is_any(index, {"limit", "offset", "fetch", "first", "next", "row", "rows", "only", ","})) {
        return std::nullopt;
      }
    } else if (tokens.is(index - 1, "offset") || tokens.is(index + 1, ",")) {
      limit.offset = {index, index + 1};
    } else {
      limit.count = {index, index + 1};
    }
  }
  return limit.count.empty() ? std::nullopt : std::optional(limit);
}

}  // namespace sqlweave::analysis
