#include "interceptors/src/protection/dropped_conditions.hpp"

#include <algorithm>
#include <sqlweave/interceptors/analysis/expressions.hpp>
#include <sqlweave/interceptors/protection_rule.hpp>

#include "interceptors/src/analysis/empty_lists.hpp"

namespace sqlweave::protection {
namespace {

/// Whether the condition only ties one table's columns to another's, as a join written in WHERE does, or a column
/// to itself.
bool only_joins(const analysis::Tokens& tokens, TokenRange condition, bool several_tables) {
  const std::vector<TokenRange> sides = tokens.split(tokens.unwrapped(condition), {"="});
  return sides.size() == 2 && tokens.column_name(sides[0]) && tokens.column_name(sides[1]) &&
         (several_tables || tokens.same(sides[0], sides[1])) &&
         !tokens.contains(condition, {"true", "false", "current_date", "current_user"});
}

/// Whether it is `x IN (SELECT ...)` or `EXISTS (SELECT ...)`, with no parameter in it.
bool only_asks_subquery(const analysis::Tokens& tokens, TokenRange condition) {
  const TokenRange plain = tokens.unwrapped(condition);
  const std::uint32_t sign = tokens.find(plain, {"in", "exists"});
  return tokens.starts(sign + 1, {"(", "select"}) && !analysis::is_empty_list(tokens, sign + 1) &&
         tokens.after(sign + 1) == plain.end && tokens.find(plain, {"not"}) == plain.end &&
         tokens[plain.begin].parameter == tokens[plain.end - 1].parameter;
}

/// Whether it is `x NOT IN (SELECT ...)` or `NOT EXISTS (SELECT ...)`, and an empty list leaves that query no rows.
bool excludes_nothing(const analysis::Syntax& syntax, TokenRange condition) {
  const analysis::Tokens& tokens = syntax.tokens;
  const TokenRange plain = tokens.unwrapped(condition);
  const std::uint32_t sign = tokens.find(plain, {"in", "exists"});
  const std::optional<std::size_t> query = syntax.block_at(sign + 2);
  if (!query || !tokens.is(sign - 1, "not") || !tokens.starts(sign + 1, {"(", "select"}) ||
      syntax.blocks[*query].whole.end + 1 != plain.end) {
    return false;
  }
  const std::vector<TokenRange> conditions = analysis::conjuncts(tokens, syntax.blocks[*query].where.body);
  return std::any_of(conditions.begin(), conditions.end(), [&](TokenRange inner) {
    const std::optional<analysis::EmptyMembership> membership = analysis::empty_membership(tokens, inner);
    return membership && !membership->holds;
  });
}

/// A subquery counts as a join here; its own conditions are those of its block.
bool has_no_condition(const analysis::Syntax& syntax, const analysis::Block& block) {
  const analysis::Tokens& tokens = syntax.tokens;
  const bool joined = block.tables.size() > 1 || block.verb == analysis::Verb::select;
  const std::vector<TokenRange> conditions = analysis::conjuncts(tokens, block.where.body);
  return !block.having.present() && std::all_of(conditions.begin(), conditions.end(), [&](TokenRange condition) {
    return analysis::always_true(tokens, condition) || only_joins(tokens, condition, joined) ||
           only_asks_subquery(tokens, condition) || excludes_nothing(syntax, condition);
  });
}

bool hits_every_row(const analysis::Syntax& syntax, const analysis::Block& write) {
  if (write.verb != analysis::Verb::update && write.verb != analysis::Verb::remove) {
    return false;
  }
  std::vector<TokenRange> conditions = analysis::conjuncts(syntax.tokens, write.where.body);
  std::erase_if(conditions, [&](TokenRange condition) { return excludes_nothing(syntax, condition); });
  return has_no_condition(syntax, write) &&
         std::all_of(syntax.blocks.begin(), syntax.blocks.end(), [&](const analysis::Block& block) {
           const bool inside = std::any_of(conditions.begin(), conditions.end(),
                                           [&](TokenRange condition) { return condition.contains(block.whole.begin); });
           return !inside || analysis::is_empty_list(syntax.tokens, block.whole.begin - 1) ||
                  (!block.tables.empty() && has_no_condition(syntax, block));
         });
}

bool writes_every_row(const SqlText& text) {
  const analysis::Syntax& syntax = analysis::syntax_of(text);
  if (syntax.blocks.empty()) {
    return syntax.tokens.is_any(0, {"update", "delete"});
  }
  return std::any_of(syntax.blocks.begin(), syntax.blocks.end(),
                     [&](const analysis::Block& block) { return hits_every_row(syntax, block); });
}

}  // namespace

void expect_a_condition_left(const BoundSql& sql) {
  static const MemoKey verdict;
  for (const Sql& part : sql.parts) {
    if (part.text->memo().get(verdict, [&] { return writes_every_row(*part.text); })) {
      throw RuleRefusal("conditions-dropped", RuleRefusal::Limit::conditions_dropped,
                        "every condition of the WHERE clause dropped out, so the statement would change all rows; "
                        "if that is meant, pass all_rows (--all-rows on the command line)");
    }
  }
}

}  // namespace sqlweave::protection
