#pragma once

#include <string>

#include "xml/src/mapper/library.hpp"

namespace sqlweave::xml {

/// The class that an element's `typeHandler` names, if any. Reports it if nothing is registered for it, and also an
/// unknown `jdbcType`.
[[nodiscard]] std::string read_type_handler(Library& library, const Definition& owner, const Node& element);

/// The options' extensions, with each type handler also under the aliases of its class.
[[nodiscard]] Extensions with_aliased_handlers(const LoadOptions& options);

}  // namespace sqlweave::xml
