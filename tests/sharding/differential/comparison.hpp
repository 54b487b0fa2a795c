#pragma once

#include <cstdint>

#include "tests/support/twin_databases.hpp"

namespace sqlweave::testing {

struct GeneratedRun {
  Dialect dialect{};
  Policy policy{};
  std::uint64_t seed = 0;
  TwinDatabases::Setup setup;  ///< Of the tables in model.hpp. Rows that only the sharded side has must not change.
  Tags tags;                   ///< For the generated statements, and not for those that check the tables.
};

/// SQLWEAVE_SEED, if that is set.
[[nodiscard]] std::uint64_t seed_or(std::uint64_t otherwise);

/// Runs generated statements on both sides, and fails the test where they disagree. For a long run, set
/// SQLWEAVE_STATEMENTS, and choose databases with --gtest_filter.
void expect_same_answers(const GeneratedRun& run);

}  // namespace sqlweave::testing
