#pragma once

#include <memory_resource>
#include <optional>

#include "mapper/src/dynamic/script.hpp"
#include "xml/src/mapper/library.hpp"

namespace sqlweave::xml {

/// A body that is ready to compile. It borrows from the library, and from the memory that it was made in.
struct ExpandedBody {
  ScriptNode root;
  bool whole = true;  ///< False if an `<include>` was wrong.
};

/// The body of a statement or its `<selectKey>`, with includes and properties in place. Nothing if it is beyond a
/// limit. Nothing is given back to `memory`.
[[nodiscard]] std::optional<ExpandedBody> expand_includes(Library& library, const Definition& statement,
                                                          const Node& body, std::pmr::memory_resource& memory);

}  // namespace sqlweave::xml
