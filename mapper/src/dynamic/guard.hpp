#pragma once

#include <sqlweave/mapper/dialect.hpp>

#include "mapper/src/dynamic/draft.hpp"

namespace sqlweave::dynamic {

/// Escapes the untrusted texts of a draft, or throws Refusal if one could change what the statement means.
/// With `Dialect::generic`, all three databases must agree.
void guard_substitutions(Draft& draft, Dialect dialect);

}  // namespace sqlweave::dynamic
