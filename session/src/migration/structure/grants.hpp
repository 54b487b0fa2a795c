#pragma once

#include "session/src/migration/site.hpp"

namespace sqlweave::migration {

/// Gives each shard the old table's grants and, on PostgreSQL, its owner. Those who may read or write the old table
/// also get what that now takes on the stage and the control tables.
void copy_grants(const Site& site);

}  // namespace sqlweave::migration
