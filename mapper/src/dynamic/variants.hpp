#pragma once

#include <sqlweave/mapper/function_ref.hpp>
#include <string>

#include "mapper/src/dynamic/compiled_script.hpp"

namespace sqlweave::dynamic {

/// Assembles the variants that `sql_variants` describes, each with an untrusted digit for every `${}`.
void for_each_variant(const Script& script,
                      FunctionRef<void(const std::string& description, const Draft& draft)> visit);

}  // namespace sqlweave::dynamic
