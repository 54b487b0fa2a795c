#include <fmt/core.h>

#include <algorithm>
#include <sqlweave/interceptors/database_protector.hpp>
#include <sqlweave/mapper/errors.hpp>

#include "interceptors/src/analysis/expressions.hpp"
#include "mapper/src/text/strings.hpp"

namespace sqlweave {
namespace {

constexpr std::string_view require_shard_key = "requireShardKey";

/// Whether the condition only ties one table's columns to another's, as a join written in WHERE does.
bool only_joins(const analysis::Tokens& tokens, TokenRange condition) {
  const std::vector<TokenRange> sides = tokens.split(tokens.unwrapped(condition), {"="});
  return sides.size() == 2 && tokens.column_name(sides[0]) && tokens.column_name(sides[1]) &&
         !tokens.contains(condition, {"true", "false", "current_date", "current_user"});
}

bool hits_every_row(const analysis::Tokens& tokens, const analysis::Block& block) {
  if (block.verb != analysis::Verb::update && block.verb != analysis::Verb::remove) {
    return false;
  }
  const std::vector<TokenRange> conditions = analysis::conjuncts(tokens, block.where.body);
  return std::all_of(conditions.begin(), conditions.end(), [&](TokenRange condition) {
    return analysis::always_true(tokens, condition) || (block.tables.size() > 1 && only_joins(tokens, condition));
  });
}

bool writes_every_row(const SqlText& text) {
  const analysis::Syntax& syntax = analysis::syntax_of(text);
  if (syntax.blocks.empty()) {
    return syntax.tokens.is_any(0, {"update", "delete"});
  }
  return std::any_of(syntax.blocks.begin(), syntax.blocks.end(),
                     [&](const analysis::Block& block) { return hits_every_row(syntax.tokens, block); });
}

}  // namespace

DatabaseProtector::DatabaseProtector(const Properties& properties) {
  for (const auto& [name, value] : properties) {
    if (name != require_shard_key) {
      throw ConfigError(
          fmt::format("DatabaseProtector has no property '{}'{}", name, text::did_you_mean(name, {require_shard_key})));
    }
    keyed_tables_ = text::split_list(value);
  }
}

Outcome DatabaseProtector::intercept(Invocation& call, Next next) const {
  if (call.bound_sql().conditions_dropped && !call.options().all_rows) {
    static const MemoKey verdict;
    for (const Sql& part : call.bound_sql().parts) {
      if (part.text->memo().get(verdict, [&] { return writes_every_row(*part.text); })) {
        throw Refusal("conditions-dropped",
                      "every condition of the WHERE clause dropped out, so the statement would change all rows; "
                      "if that is meant, pass all_rows (--all-rows on the command line)");
      }
    }
  }
  return next(call);
}

void DatabaseProtector::review(const Invocation& call) const {
  for (const std::string_view table : call.unkeyed_tables()) {
    for (const std::string& keyed : keyed_tables_) {
      if (text::equals_ignoring_case(table, keyed)) {
        throw Refusal("shard-key-required",
                      fmt::format("the statement would visit every shard of {}; add a condition on its sharding "
                                  "column, or pass shard_key",
                                  table));
      }
    }
  }
}

}  // namespace sqlweave
