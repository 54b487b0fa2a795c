#pragma once

#include <span>
#include <sqlweave/mapper/token.hpp>
#include <vector>

namespace sqlweave::dynamic {

/// Cuts tokens (comments among them) at each `;` that ends a statement, which one in parentheses or in a BEGIN ... END
/// block does not. Parts with nothing to run are left out.
[[nodiscard]] std::vector<std::span<const Token>> split_statements(std::span<const Token> tokens);

}  // namespace sqlweave::dynamic
