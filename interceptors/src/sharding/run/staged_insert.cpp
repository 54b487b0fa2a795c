#include <fmt/core.h>

#include <algorithm>

#include "interceptors/src/sharding/run/changes.hpp"
#include "interceptors/src/sharding/run/new_rows.hpp"

namespace sqlweave::sharding {
namespace {

/// Lets the database work out the rows, defaults and conversions included, by inserting them into the stage.
std::vector<Row> evaluate_rows(Run& run, const Statement& statement, TableRows& table) {
  Routes routes = run.routes(statement, Access::write);
  routes[target_position(statement)].tables = {stage_table};
  metering::Timer timer = statement.plan.time_rewrite();
  TableRewriter rewriter(statement.plan, routes);
  rewriter.editor().remove(statement.syntax().insert.tail);
  // The order of the rows decides which object gets which id. PostgreSQL stores them wherever it finds room.
  const bool returns_rows = run.dialect() == Dialect::postgresql;
  if (const analysis::Clause& returning = statement.syntax().main().returning; returns_rows && returning.present()) {
    rewriter.editor().append_to({returning.keyword, returning.keyword + 1}, " *,");
  } else if (returns_rows) {
    rewriter.editor().append_to(statement.syntax().insert.source, " RETURNING *");
  }
  const Rewrite rewrite = rewriter.finish();
  timer.stop();

  table.reserve_stage();
  BufferedRows returned;
  run.send(bind(rewrite, rewrite.sql, statement.sql.parameters), &returned);
  run.tell("the rows are worked out in the stage, and then inserted by their values");
  std::vector<std::string> labels = returned.columns().labels;
  if (returns_rows) {
    table.empty_stage();
    labels.erase(labels.begin(), labels.begin() + std::min(std::ssize(labels), std::ssize(table.schema().columns)));
  }
  std::vector<Row> rows = returns_rows ? std::move(returned.rows()) : table.take_stage();
  // RETURNING has its columns even when it has no rows.
  if (rows.empty() && run.sink() != nullptr && !labels.empty()) {
    BufferedRows none(std::move(labels), {});
    run.sink()->consume(none);
  }
  return rows;
}

/// The select list that gives an INSERT its rows, or the one inside `SELECT * FROM (...)`.
std::vector<analysis::SelectItem> source_items(const analysis::Syntax& syntax, std::size_t query) {
  const analysis::Block& block = syntax.blocks[query];
  if (block.tables.size() == 1 && syntax.tokens.dotted_end(block.items.begin) == block.items.end &&
      syntax.tokens.is(block.items.end - 1, "*")) {
    const std::optional<std::size_t> inner = syntax.block_at(block.from.body.begin + 1);
    if (inner && inner != query) {
      return source_items(syntax, *inner);
    }
  }
  return analysis::select_items(syntax.tokens, block);
}

/// Which of an INSERT's columns its query fills from the column `name`.
std::optional<std::uint32_t> filled_from(const analysis::Syntax& syntax, std::size_t query, analysis::ColumnName name) {
  const analysis::Tokens& tokens = syntax.tokens;
  const std::vector<analysis::SelectItem> items = source_items(syntax, query);
  for (std::size_t index = 0; index < items.size() && items.size() == syntax.insert.columns.size(); ++index) {
    const analysis::SelectItem& item = items[index];
    const bool nested = !syntax.blocks[query].items.contains(item.whole.begin);
    const std::optional<analysis::ColumnName> column = tokens.column_name(item.expression);
    const bool other_table = !nested && column && column->qualified() && name.qualified() &&
                             !tokens.names(column->qualifier(), tokens.name(name.qualifier()));
    if (nested && item.alias ? tokens.names(*item.alias, tokens.name(name.column()))
                             : column && !other_table && tokens.names(column->column(), tokens.name(name.column()))) {
      return syntax.insert.columns[index];
    }
  }
  return std::nullopt;
}

/// MySQL lets an upsert name the columns that its query reads. With the query gone, it finds them in the new row.
void read_source_from_new_row(const Statement& statement, const TableSchema& schema, Editor& editor) {
  const analysis::Syntax& syntax = statement.syntax();
  const analysis::Tokens& tokens = syntax.tokens;
  const std::optional<std::size_t> query = syntax.block_at(syntax.insert.source.end - 1);
  if (tokens.dialect() != Dialect::mysql || !query || query == syntax.main_block) {
    return;
  }
  for (std::uint32_t at = syntax.insert.tail.begin; at < syntax.insert.tail.end; at = tokens.dotted_end(at)) {
    const std::optional<analysis::ColumnName> name = tokens.column_name({at, tokens.dotted_end(at)});
    if (!name || tokens.is_call(at) || syntax.block_at(at) != syntax.main_block ||
        (name->qualified() ? syntax.resolve(syntax.main_block, name->qualifier()).has_value()
                           : schema.find_column(tokens.name(at)).has_value())) {
      continue;
    }
    if (const std::optional<std::uint32_t> column = filled_from(syntax, *query, *name)) {
      editor.replace(name->tokens, fmt::format("VALUES({})", tokens[*column].text));
    } else if (name->qualified()) {
      throw Refusal(
          "upsert-reads-table",
          fmt::format("an upsert into the sharded table {} can read only what it inserts, not {}; use VALUES()",
                      statement.target().rule.name, tokens.source(name->tokens)));
    }
  }
}

/// The stage holds NULL both for an id that was left to PostgreSQL and for one that was given as NULL.
void forbid_null_id(const Statement& statement, const Column& id) {
  const analysis::Tokens& tokens = statement.plan.tokens();
  const analysis::Insert& insert = statement.syntax().insert;
  const auto is_id = [&](std::uint32_t column) { return tokens.names(column, id.name); };
  if (std::any_of(insert.columns.begin(), insert.columns.end(), is_id) &&
      !tokens.contains(insert.source, {"default"})) {
    throw DatabaseError(
        ErrorKind::not_null_violation,
        fmt::format("not-null violation: the column {} of {} cannot be NULL", id.name, statement.target().rule.name));
  }
}

/// The same logical statement, with these rows in the place of its own.
Sql with_values(const Statement& statement, const TableRows& table, std::span<const Row> rows) {
  const TableSchema& schema = table.schema();
  const std::vector<std::size_t> columns = table.stored_columns();
  Editor editor(statement.syntax());
  SqlWriter& out = editor.out();
  editor.replace(statement.syntax().insert.source, [&] {
    out.append(fmt::format(" ({}) {}VALUES ", table.column_list(columns),
                           statement.syntax().insert.overriding ? "OVERRIDING SYSTEM VALUE " : ""));
    for (const Row& row : rows) {
      out.append(&row == rows.data() ? "(" : ", (");
      for (const std::size_t column : columns) {
        out.append(column == columns.front() ? "" : ", ");
        if (column == schema.generated_id && row[column].is_null() && out.dialect() == Dialect::postgresql) {
          forbid_null_id(statement, schema.columns[column]);
          out.append("DEFAULT");
        } else {
          out.parameter(row[column]);
        }
      }
      out.append(")");
    }
  });
  read_source_from_new_row(statement, schema, editor);
  return editor.finish().bind(statement.sql.parameters);
}

}  // namespace

std::int64_t insert_through_stage(Run& run, const Statement& statement,
                                  FunctionRef<std::int64_t(const NewRows&)> insert) {
  TableRows table(run, statement.target());
  const std::vector<Row> rows = evaluate_rows(run, statement, table);
  const std::size_t chunk =
      std::clamp<std::size_t>(run.database().max_parameters() / 2 / table.schema().columns.size(), 1, 1000);

  std::int64_t count = 0;
  for (std::size_t start = 0; start < rows.size(); start += chunk) {
    const Sql sql = with_values(statement, table, std::span(rows).subspan(start, std::min(chunk, rows.size() - start)));
    const std::unique_ptr<const Plan> plan = make_plan(*sql.text, run.tables(), run.database());
    const Statement part{*plan, sql};
    const NewRows known(run, part, true);
    if (!known.are_placeable()) {
      throw Refusal("unknown-key", fmt::format("the database would choose the {} of a row of {}, which decides its "
                                               "shard; give it in the statement",
                                               part.target().rule.column, part.target().rule.name));
    }
    count += insert(known);
  }
  return count;
}

}  // namespace sqlweave::sharding
