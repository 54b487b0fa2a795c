#include "interceptors/src/protection/sql_traits.hpp"

#include <sqlweave/interceptors/analysis/syntax.hpp>

#include "mapper/src/text/strings.hpp"

namespace sqlweave::protection {
namespace {

using analysis::Syntax;
using analysis::Tokens;
using analysis::Verb;

/// Whether it runs text that is not there to be read as tokens.
bool runs_hidden_sql(const Tokens& tokens) {
  return tokens.is_any(0, {"execute", "prepare"}) || (tokens.dialect() == Dialect::postgresql && tokens.is(0, "do")) ||
         analysis::has_executable_comment(tokens.text());
}

bool changes_schema(const Syntax& syntax) {
  const Tokens& tokens = syntax.tokens;
  const TokenRange all{0, tokens.size()};
  if (syntax.verb == Verb::select) {
    return tokens.dialect() == Dialect::postgresql &&
           std::any_of(syntax.blocks.begin(), syntax.blocks.end(), [&](const analysis::Block& block) {
             return block.verb == Verb::select && tokens.find(block.whole, {"into"}) != block.whole.end;
           });
  }
  if (syntax.verb != Verb::other || tokens.is(0, "show")) {
    return false;
  }
  // The keyword need not come first: SET STATEMENT ... FOR, BEGIN NOT ATOMIC and EXPLAIN ANALYZE all run what follows.
  for (std::uint32_t index = 0; index < all.end; ++index) {
    if (tokens.is_any(index, {"create", "alter", "drop", "truncate", "rename", "grant", "revoke"}) &&
        !tokens.is(index + 1, "(")) {
      return true;
    }
  }
  return runs_hidden_sql(tokens) || tokens.is_any(0, {"comment", "reindex", "cluster", "optimize", "repair", "import"});
}

std::vector<std::string> tables_in(const Syntax& syntax) {
  const Tokens& tokens = syntax.tokens;
  std::vector<std::string> names;
  if (syntax.understood && syntax.verb != Verb::other && !changes_schema(syntax)) {
    for (const analysis::TableRef& table : syntax.tables) {
      if (table.stored) {
        names.push_back(text::to_lower(tokens[table.name.end - 1].name()));
      }
    }
  } else {
    for (std::uint32_t index = 0; index < tokens.size(); ++index) {
      if (tokens[index].is_name()) {
        names.push_back(text::to_lower(tokens[index].name()));
      }
    }
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

SqlTraits find_traits(const SqlText& text) {
  const Syntax& syntax = analysis::syntax_of(text);
  const Tokens& tokens = syntax.tokens;
  SqlTraits traits{.tables = tables_in(syntax), .changes_schema = changes_schema(syntax)};
  if (syntax.verb == Verb::other) {
    const TokenRange all{0, tokens.size()};
    const bool writes =
        !traits.changes_schema && tokens.contains(all, {"insert", "update", "delete", "replace", "merge"});
    const bool explains = tokens.is_any(0, {"explain", "analyze"});
    // PostgreSQL gives no count for a procedure, and lets none commit inside a transaction.
    const bool counted_call = tokens.is_any(0, {"call", "{"}) && tokens.dialect() != Dialect::postgresql;
    traits.commits = traits.changes_schema && tokens.dialect() == Dialect::mysql && !tokens.is(1, "temporary");
    traits.changes_rows = writes || counted_call || tokens.is_any(0, {"load", "copy"});
    traits.hides_count = runs_hidden_sql(tokens) || tokens.is(0, "truncate") ||
                         (writes && explains && tokens.contains(all, {"analyze", "analyse"}));
    return traits;
  }
  const auto writes = std::count_if(syntax.blocks.begin(), syntax.blocks.end(), [](const analysis::Block& block) {
    return block.verb != Verb::select && block.verb != Verb::other;
  });
  traits.changes_rows = syntax.is_write() || writes > 0;
  traits.hides_count = writes > (syntax.is_write() ? 1 : 0);
  if (syntax.verb == Verb::insert && syntax.understood && syntax.blocks.size() == 1 && !syntax.insert.rows.empty() &&
      syntax.on_conflict == analysis::OnConflict::fail) {
    traits.inserted_rows = std::ssize(syntax.insert.rows);
  }
  return traits;
}

}  // namespace

const SqlTraits& traits_of(const SqlText& text) {
  static const MemoKey key;
  return text.memo().get(key, [&] { return find_traits(text); });
}

}  // namespace sqlweave::protection
