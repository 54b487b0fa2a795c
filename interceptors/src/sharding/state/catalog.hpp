#pragma once

#include <optional>
#include <sqlweave/interceptors/database.hpp>
#include <string>
#include <string_view>

#include "interceptors/src/sharding/state/table_schema.hpp"
#include "interceptors/src/sharding/table_rule.hpp"

namespace sqlweave::sharding {

/// Whether a statement would find a table, or something else that takes up the name.
[[nodiscard]] bool name_is_taken(Database& database, std::string_view name);

/// Nothing if there is no such table. `sharding_column` is left at 0.
[[nodiscard]] std::optional<TableSchema> read_table(Database& database, std::string_view name);

/// The old table. Throws `ConfigError` if it, or its sharding column, is not there.
[[nodiscard]] TableSchema read_schema(Database& database, const TableRule& rule);

/// A catalog's cell as text, whatever type the server gives it. NULL is empty.
[[nodiscard]] std::string text_of(const Value& cell);

}  // namespace sqlweave::sharding
