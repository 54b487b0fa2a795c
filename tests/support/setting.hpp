#pragma once

#include <cstdlib>
#include <string>

namespace sqlweave::testing {

/// A number from the environment, by which `./dev` makes a long run of a short test.
[[nodiscard]] inline unsigned setting(const char* variable, unsigned otherwise) {
  const char* const text = std::getenv(variable);
  return text == nullptr ? otherwise : static_cast<unsigned>(std::stoul(text));
}

}  // namespace sqlweave::testing
