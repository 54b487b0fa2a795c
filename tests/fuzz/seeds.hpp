#pragma once

#include "tests/fuzz/targets.hpp"

// The inputs that each target starts from: pieces of tests/data, and examples of what that lacks.
namespace sqlweave::fuzz {

[[nodiscard]] Inputs expression_seeds();
[[nodiscard]] Inputs pattern_seeds();
[[nodiscard]] Inputs dynamic_seeds();
[[nodiscard]] Inputs substitution_seeds();
[[nodiscard]] Inputs sql_seeds();
[[nodiscard]] Inputs mapper_seeds();
[[nodiscard]] Inputs url_seeds();

}  // namespace sqlweave::fuzz
