#pragma once

#include <cstddef>
#include <optional>
#include <sqlweave/mapper/function_ref.hpp>
#include <string>

#include "interceptors/src/analysis/syntax.hpp"
#include "interceptors/src/sharding/plan/key_condition.hpp"

namespace sqlweave::sharding {

/// Describes a column of one of the statement's tables, if the catalog knows it.
using ColumnLookup = FunctionRef<std::optional<Column>(std::size_t table, const std::string& name)>;

/// Finds the keys to which a table reference can be cut down without changing the statement's result.
/// Whatever cannot be proven leaves it unconfined.
[[nodiscard]] KeyCondition confine(const analysis::Syntax& syntax, std::size_t table, const Column& key,
                                   ColumnLookup lookup);

/// Whether `name`, written in the table's own block, is that column of that table.
[[nodiscard]] bool is_column_of(const analysis::Syntax& syntax, analysis::ColumnName name, std::size_t table,
                                const std::string& column);

}  // namespace sqlweave::sharding
