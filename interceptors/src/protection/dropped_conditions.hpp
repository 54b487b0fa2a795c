#pragma once

#include <sqlweave/mapper/bound_sql.hpp>

namespace sqlweave::protection {

/// For a statement from which a condition dropped out: throws `RuleRefusal` if it would now change every row.
void expect_a_condition_left(const BoundSql& sql);

}  // namespace sqlweave::protection
