#pragma once

#include <sqlweave/interceptors/sharding_suffix_calculator.hpp>
#include <sqlweave/mapper/settings.hpp>
#include <vector>

#include "interceptors/src/sharding/table_rule.hpp"

namespace sqlweave::sharding {

/// Reads the TableSharding plugin's properties: a rule for each of `shardingTables` that is not in `ignoredTables`.
/// Throws `ConfigError` for anything that it does not know or cannot use.
[[nodiscard]] std::vector<TableRule> parse_rules(const Properties& properties, const CalculatorRegistry& calculators);

}  // namespace sqlweave::sharding
