#pragma once

#include "session/src/factory/recipe.hpp"

namespace sqlweave::detail {

/// Adds what the plugin libraries and the program's SQLWEAVE_PLUGIN_SETs give. For one name the builder wins
/// over a library, and a library over the program.
void gather_plugins(FactoryRecipe& recipe, const Configuration& configuration, Problems& problems);

}  // namespace sqlweave::detail
