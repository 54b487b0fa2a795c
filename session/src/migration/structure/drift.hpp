#pragma once

#include <string>
#include <vector>

#include "session/src/migration/site.hpp"

namespace sqlweave::migration {

/// How the shards and the stage differ in structure from the old table. A shard may have plain indexes of its own.
[[nodiscard]] std::vector<std::string> find_drift(const Site& site);

}  // namespace sqlweave::migration
