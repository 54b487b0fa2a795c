#pragma once

#include <string>
#include <vector>

#include "session/src/migration/site.hpp"

namespace sqlweave::migration {

/// What sharding would break, each with the way on. `table` is the old table, or a trial copy that `schema` describes.
[[nodiscard]] std::vector<std::string> find_obstacles(Database& database, const TableRule& rule,
                                                      const std::string& table, const TableSchema& schema);

/// Rows that have no sharding key or no primary key.
[[nodiscard]] std::vector<std::string> find_keyless_rows(const Site& site);

/// Throws `Refusal` with a line for each, if there are any.
void refuse_obstacles(const Site& site, std::string_view outcome, const std::vector<std::string>& obstacles);

}  // namespace sqlweave::migration
