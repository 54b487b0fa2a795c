#pragma once

#include <sqlweave/mapper/errors.hpp>
#include <vector>

#include "mapper/src/dynamic/script.hpp"
#include "session/src/factory/factory_state.hpp"

// What it takes to show a statement's forms to a database without running them.
namespace sqlweave::detail {

/// Those that the statement can run on. Empty if there are none.
[[nodiscard]] std::vector<const Source*> sources_of(const FactoryState& factory, const MappedStatement& statement);

/// Preparing these could change something, or fail only because they have already run or not yet.
[[nodiscard]] bool is_command(const Sql& sql);

/// PostgreSQL cannot tell the type of `? + ?` until a call brings values.
[[nodiscard]] bool wants_typed_values(const DatabaseError& error, const SqlVariant& variant);

}  // namespace sqlweave::detail
