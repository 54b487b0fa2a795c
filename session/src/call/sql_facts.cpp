#include "session/src/call/sql_facts.hpp"

#include <algorithm>
#include <sqlweave/interceptors/analysis/syntax.hpp>

#include "mapper/src/text/strings.hpp"

namespace sqlweave::detail {
namespace {

using analysis::Syntax;
using analysis::Verb;

/// Any other function might read the table, or what the statement before it did, as LAST_INSERT_ID() does.
bool calls_only_harmless_functions(const analysis::Tokens& tokens, TokenRange range) {
  for (std::uint32_t index = range.begin; index < range.end; ++index) {
    if (tokens[index].kind == TokenKind::variable) {
      return false;
    }
    if (tokens[index].is_name() && tokens.is(index + 1, "(") &&
        !tokens.is_any(index, {"abs",
                               "cast",
                               "char",
                               "coalesce",
                               "concat",
                               "curdate",
                               "current_timestamp",
                               "date",
                               "datetime",
                               "decimal",
                               "from_unixtime",
                               "gen_random_uuid",
                               "ifnull",
                               "lower",
                               "nextval",
                               "now",
                               "nullif",
                               "numeric",
                               "round",
                               "sysdate",
                               "trim",
                               "unix_timestamp",
                               "upper",
                               "utc_timestamp",
                               "uuid",
                               "varchar"})) {
      return false;
    }
  }
  return true;
}

bool is_mergeable(const Syntax& syntax) {
  const analysis::Insert& insert = syntax.insert;
  const TokenRange row = insert.rows.front().whole;
  return syntax.blocks.size() == 1 && syntax.tokens.is(0, "insert") && syntax.main().modifiers.empty() &&
         !insert.uses_set && row.end == syntax.tokens.size() && syntax.tokens.is(row.begin, "(") &&
         syntax.tokens[row.begin].parameter == 0 && calls_only_harmless_functions(syntax.tokens, row);
}

SqlFacts find_facts(const SqlText& text) {
  const Syntax& syntax = analysis::syntax_of(text);
  const analysis::Tokens& tokens = syntax.tokens;
  const TokenRange all{0, tokens.size()};
  SqlFacts facts;
  facts.writes = syntax.is_write() || std::any_of(syntax.blocks.begin(), syntax.blocks.end(), [](const auto& block) {
                   return block.verb != Verb::select && block.verb != Verb::other;
                 });
  facts.only_reads = syntax.verb == Verb::select && !facts.writes && tokens.find(all, {"into"}) == all.end;
  if (syntax.verb == Verb::insert && !syntax.blocks.empty() && !syntax.main().tables.empty()) {
    facts.inserted_table = tokens.source(syntax.tables[syntax.main().tables.front()].name);
    facts.inserts_one_row = syntax.understood && syntax.insert.rows.size() == 1;
    facts.mergeable = facts.inserts_one_row && is_mergeable(syntax);
  }
  return facts;
}

Leftover leftover_at(const analysis::Tokens& tokens, std::uint32_t index) {
  if (tokens[index].kind != TokenKind::variable && !tokens.is(index + 1, "(")) {
    return Leftover::none;
  }
  const auto calls = [&](Dialect dialect, std::string_view function) {
    return tokens.dialect() == dialect && tokens.starts(index, {function, "(", ")"});
  };
  if (calls(Dialect::mysql, "found_rows") || calls(Dialect::mysql, "row_count") || calls(Dialect::sqlite, "changes")) {
    return Leftover::count;
  }
  const bool reads_id = calls(Dialect::mysql, "last_insert_id") || calls(Dialect::sqlite, "last_insert_rowid") ||
                        tokens.starts(index, {"lastval", "("}) ||
                        (tokens.dialect() == Dialect::postgresql && tokens.starts(index, {"currval", "("})) ||
                        text::equals_ignoring_case(tokens[index].text, "@@identity");
  return reads_id ? Leftover::id : Leftover::none;
}

Leftover find_leftover(const analysis::Tokens& tokens) {
  // A trigger's body runs later, and a statement may read the value that it has drawn itself.
  if (tokens.is_any(0, {"create", "alter"}) || tokens.contains({0, tokens.size()}, {"nextval"})) {
    return Leftover::none;
  }
  Leftover found = Leftover::none;
  for (std::uint32_t index = 0; index < tokens.size() && found == Leftover::none; ++index) {
    found = leftover_at(tokens, index);
  }
  return found;
}

}  // namespace

[[gnu::hot]] Leftover leftover_read_by(const SqlText& text) {
  static const MemoKey key;
  return text.memo().get(key, [&] { return find_leftover(analysis::Tokens(text)); });
}

[[gnu::hot]] const SqlFacts& facts_of(const SqlText& text) {
  static const MemoKey key;
  return text.memo().get(key, [&] { return find_facts(text); });
}

}  // namespace sqlweave::detail
