#pragma once

#include <string>

namespace sqlweave::bench {

inline constexpr int statements_per_mapper = 6;

/// The usual create, read, update and delete statements for one table. No two tables share a property's name.
[[nodiscard]] std::string crud_mapper(int table);
/// That table, for SQLite.
[[nodiscard]] std::string crud_table(int table);

}  // namespace sqlweave::bench
