#pragma once

#include <memory>

#include "session/src/factory/factory_state.hpp"

namespace sqlweave::detail {

/// For a factory that has its mappers and its chain: starts the metrics if they are on, and holds the protector's
/// rules, now and later, to the statements and sharded tables that there are.
void start_guards(const std::shared_ptr<FactoryState>& factory, Problems& problems);

}  // namespace sqlweave::detail
