#include <fmt/core.h>

#include "interceptors/src/sharding/run/assignments.hpp"
#include "interceptors/src/sharding/run/new_rows.hpp"

namespace sqlweave::sharding {
namespace {

using analysis::OnConflict;

/// An upsert decides row by row inside the database, so nothing can follow a row that it sends elsewhere.
void check_upsert(Run& run, const NewRows& rows) {
  const Statement& statement = rows.statement();
  if (statement.syntax().assignments.empty()) {
    return;
  }
  const TableState state = run.state(statement.target());
  const TableSchema& schema = rows.schema();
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
    if (assignments.invents(column, rows)) {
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
  // Once one shard has its rows, those for the next would be worked out from a changed table.
  const TokenRange before_upsert{0, statement.syntax().insert.source.end};
  if (!rows.are_placeable() || (!writes_twice(policy) && rows.size() > 1 && statement.reads_target(before_upsert))) {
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

}  // namespace

std::int64_t run_insert(Run& run, const Statement& statement) {
  const NewRows rows(run, statement, false);
  check_upsert(run, rows);
  if (are_known(run, rows)) {
    return insert_known(run, rows, run.key_request());
  }
  const auto insert = [&](const NewRows& staged) {
    // A query's rows were not there to be checked before.
    if (rows.size() == 0) {
      check_upsert(run, staged);
    }
    return adding_keys(run.key_request(), [&](KeyRequest* keys) { return insert_known(run, staged, keys); });
  };
  std::int64_t count = 0;
  run.atomically([&] { count = run.gathering_rows([&] { return insert_through_stage(run, statement, insert); }); });
  return count;
}

}  // namespace sqlweave::sharding
