#pragma once

#include <sqlweave/mapper/extensions.hpp>
#include <string>
#include <string_view>

namespace sqlweave {

/// The handler for `typeHandler="name"`: one registered under that name, with or without its package and in any letter
/// case, or else the counterpart of one of MyBatis's own. Null if there is none. It lives as long as `extensions`.
[[nodiscard]] const TypeHandler* find_type_handler(const Extensions& extensions, std::string_view name);

/// What to tell the user when there is none.
[[nodiscard]] std::string missing_type_handler(const Extensions& extensions, std::string_view name);

}  // namespace sqlweave
