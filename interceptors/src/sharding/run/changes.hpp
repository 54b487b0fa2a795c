#pragma once

#include <cstdint>
#include <span>

#include "interceptors/src/sharding/run/table_rows.hpp"

// The steps that UPDATE and DELETE share.
namespace sqlweave::sharding {

/// Locks the rows that the statement would change.
[[nodiscard]] RowIds lock_chosen_rows(Run& run, const Statement& statement);

/// The statement on one physical table, changing just these rows of it; or every row, if none are given.
[[nodiscard]] Sql for_chosen_rows(Run& run, const Statement& statement, Routes routes, int table,
                                  std::span<const Match> rows);

/// Runs an UPDATE on a copy of its rows, and then puts each where it has come to belong.
std::int64_t run_staged_update(Run& run, const Statement& statement, const Routes& routes);

[[nodiscard]] inline std::size_t target_position(const Statement& statement) {
  return static_cast<std::size_t>(statement.plan.target - statement.plan.references.data());
}

}  // namespace sqlweave::sharding
