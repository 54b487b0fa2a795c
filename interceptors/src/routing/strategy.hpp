#pragma once

#include <sqlweave/interceptors/data_source_routing.hpp>

namespace sqlweave::routing {

/// The rule's strategy: one of `custom`, or else `modulo`, `hash`, `range` or `lookup`.
/// Throws `ConfigError` if there is none of that name, or the rule's shards do not suit it.
[[nodiscard]] ShardStrategy make_strategy(const RoutingRule& rule, const StrategyRegistry& custom = {});

/// The same, for a strategy that takes the place of the set's own, and so may ignore which keys the shards ask for.
[[nodiscard]] ShardStrategy make_other_strategy(const RoutingRule& rule, const StrategyRegistry& custom);

}  // namespace sqlweave::routing
