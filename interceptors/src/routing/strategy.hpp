#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <sqlweave/interceptors/data_source_routing.hpp>

namespace sqlweave::routing {

/// From a scalar key that is not null to the position of its shard; nothing if no shard takes it.
using Strategy = std::function<std::optional<std::size_t>(const ValueView& key)>;

/// `modulo`, `hash`, `range` or `lookup`, as the rule says. Throws `ConfigError` if its shards do not suit it.
[[nodiscard]] Strategy make_strategy(const RoutingRule& rule);

}  // namespace sqlweave::routing
