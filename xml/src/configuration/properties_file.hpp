#pragma once

#include <sqlweave/mapper/settings.hpp>
#include <string>

namespace sqlweave::xml {

/// Reads the text of a Java `.properties` file, in UTF-8. Throws `SyntaxError`.
[[nodiscard]] Properties parse_properties(std::string content);

}  // namespace sqlweave::xml
