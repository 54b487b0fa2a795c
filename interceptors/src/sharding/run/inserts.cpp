#include <fmt/core.h>

#include <algorithm>

#include "interceptors/src/sharding/run/assignments.hpp"
#include "interceptors/src/sharding/run/changes.hpp"
#include "interceptors/src/sharding/run/new_rows.hpp"

namespace sqlweave::sharding {
namespace {

using analysis::OnConflict;

/// An upsert decides row by row inside the database, so nothing can follow a row that it sends elsewhere.
void check_upsert(Run& run, const Statement& statement) {
  const TableState state = run.state(statement.target());
  const TableSchema& schema = *state.schema;
  const Assignments assignments(statement, schema);
  std::vector<std::size_t> fixed{schema.sharding_column};
  if (schema.generated_id) {
    fixed.push_back(*schema.generated_id);
  }
  if (writes_twice(state.policy)) {
    fixed.insert(fixed.end(), schema.primary_key.begin(), schema.primary_key.end());
  }
  for (const UniqueKey& key : schema.unique_keys) {
    if (is_divided(state.policy)) {
      fixed.insert(fixed.end(), key.columns.begin(), key.columns.end());
    }
  }
  for (const std::size_t column : fixed) {
    if (assignments.invents(column)) {
      throw Refusal("upsert-changes-key",
                    fmt::format("an upsert cannot compute a new {} for a row of the sharded table "
                                "{}; change it with an UPDATE",
                                schema.columns[column].name, statement.target().rule.name));
    }
  }
}

/// Whether enough is known about the rows to write them without first letting the database work them out.
bool are_known(Run& run, const NewRows& rows) {
  const Statement& statement = rows.statement();
  const Policy policy = run.state(statement.target()).policy;
  if (!rows.are_placeable() ||
      (!writes_twice(policy) && rows.size() > 1 && statement.reads_target(statement.syntax().insert.source))) {
    return false;
  }
  if (policy == Policy::singleWriteAndReadNew) {
    return true;
  }
  const bool plain_double_write = writes_twice(policy) && statement.syntax().on_conflict == OnConflict::fail;
  if (plain_double_write && rows.are_repeatable()) {
    return true;
  }
  for (const UniqueKey& key : rows.schema().unique_keys) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const bool matters = !plain_double_write || (key.columns == rows.schema().primary_key && !rows.wants_id(row));
      if (matters && rows.is_vague(row, key)) {
        return false;
      }
    }
  }
  return true;
}

std::int64_t insert_known(Run& run, const NewRows& rows, KeyRequest* keys) {
  return writes_twice(run.state(rows.statement().target()).policy) ? insert_twice(run, rows, keys)
                                                                   : insert_once(run, rows, keys);
}

/// Lets the database work out the rows, defaults and conversions included, by inserting them into the stage.
std::vector<Row> evaluate_rows(Run& run, const Statement& statement, TableRows& table) {
  Routes routes = run.routes(statement, Access::write);
  routes[target_position(statement)].tables = {stage_table};
  TableRewriter rewriter(statement.plan, routes);
  rewriter.editor().remove(statement.syntax().insert.tail);
  const Rewrite rewrite = rewriter.finish();

  table.reserve_stage();
  BufferedRows returned;
  run.send(bind(rewrite, rewrite.sql, statement.sql.parameters), &returned);
  run.tell("the rows are worked out in the stage, and then inserted by their values");
  std::vector<Row> rows = table.take_stage();
  // RETURNING has its columns even when it has no rows.
  if (rows.empty() && run.sink() != nullptr && !returned.columns().labels.empty()) {
    run.sink()->consume(returned);
  }
  return rows;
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
          out.append("DEFAULT");
        } else {
          out.parameter(row[column]);
        }
      }
      out.append(")");
    }
  });
  return editor.finish().bind(statement.sql.parameters);
}

std::int64_t insert_through_stage(Run& run, const Statement& statement) {
  TableRows table(run, statement.target());
  const std::vector<Row> rows = evaluate_rows(run, statement, table);
  const std::size_t chunk =
      std::clamp<std::size_t>(run.database().max_parameters() / 2 / table.schema().columns.size(), 1, 1000);

  KeyRequest* const keys = run.key_request();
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
    KeyRequest request{.columns = keys == nullptr ? std::vector<std::string>{} : keys->columns};
    count += insert_known(run, known, keys == nullptr ? nullptr : &request);
    if (keys != nullptr) {
      std::move(request.keys.begin(), request.keys.end(), std::back_inserter(keys->keys));
      keys->exact = keys->exact && request.exact;
    }
  }
  return count;
}

}  // namespace

std::int64_t run_insert(Run& run, const Statement& statement) {
  if (!statement.syntax().assignments.empty()) {
    check_upsert(run, statement);
  }
  if (const NewRows rows(run, statement, false); are_known(run, rows)) {
    return insert_known(run, rows, run.key_request());
  }
  std::int64_t count = 0;
  run.atomically([&] { count = run.gathering_rows([&] { return insert_through_stage(run, statement); }); });
  return count;
}

}  // namespace sqlweave::sharding
