#pragma once

#include <sqlweave/mapper/extensions.hpp>
#include <string>
#include <string_view>

namespace sqlweave::ognl {

/// What `@java_class@member` runs: a registered function, or else the counterpart of a well-known one. Empty if
/// there is neither.
[[nodiscard]] Function find_function(const Extensions& extensions, std::string_view java_class,
                                     std::string_view member);

/// What to tell the user then.
[[nodiscard]] std::string missing_function(const Extensions& extensions, std::string_view java_class,
                                           std::string_view member);

}  // namespace sqlweave::ognl
