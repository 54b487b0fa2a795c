#pragma once

#include <string>
#include <string_view>

#include "xml/src/document/entities.hpp"

namespace sqlweave::xml {

/// Ends each text that is all whitespace, which tinyxml2 would otherwise drop. XML itself forbids the character.
inline constexpr char kept_whitespace = '\x01';

/// Rewrites a document, line for line, so that tinyxml2 reads it as a conforming parser would: it keeps whitespace
/// between tags, and takes out the DOCTYPE, whose entities go to `entities`. Throws `SyntaxError` for the mistakes that
/// tinyxml2 would let pass or explain poorly.
[[nodiscard]] std::string prepare_markup(std::string_view document, Entities& entities);

}  // namespace sqlweave::xml
