#include "tests/sharding/differential/comparison.hpp"
#include "tests/sharding/differential/model.hpp"

namespace sqlweave::testing {
namespace {

class GeneratedStatements : public ::testing::TestWithParam<DialectAndPolicy> {};

SQLWEAVE_UNDER_ALL_POLICIES(GeneratedStatements);

TEST_P(GeneratedStatements, AnswerAsOneTableWould) {
  const auto [dialect, policy] = GetParam();
  const std::uint64_t seed = seed_or(1 + static_cast<std::uint64_t>(policy));
  expect_same_answers({.dialect = dialect, .policy = policy, .seed = seed, .setup = model_setup(dialect, seed)});
}

}  // namespace
}  // namespace sqlweave::testing
