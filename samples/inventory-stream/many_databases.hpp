#pragma once

#include <string>
#include <vector>

namespace wms {

/// Spreads the warehouses over these databases, or over three SQLite files, then splits the table in each, and checks
/// the answers against one unsharded table. `between_steps` may throw to end it early.
void show_many_databases(std::vector<std::string> urls, void (*between_steps)());

}  // namespace wms
