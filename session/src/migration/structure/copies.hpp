#pragma once

#include <string>
#include <vector>

#include "session/src/migration/site.hpp"

// The statements that create a table like the old one.
namespace sqlweave::migration {

/// Without its attachments.
[[nodiscard]] std::vector<std::string> shard_statements(Database& database, const TableRule& rule,
                                                        const TableSchema& schema, const std::string& name);

/// It takes any row that an INSERT could produce: no keys, and a generated id that may be NULL.
[[nodiscard]] std::vector<std::string> stage_statements(Database& database, const TableRule& rule,
                                                        const TableSchema& schema, const std::string& name);

/// Runs them, all or none where the database can.
void create_table(Database& database, std::vector<std::string> statements);

}  // namespace sqlweave::migration
