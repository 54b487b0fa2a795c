#pragma once

#include "xml/src/document/schema.hpp"

namespace sqlweave::xml {

/// The grammar of a MyBatis 3.5 mapper file.
[[nodiscard]] const Schema& mapper_schema();

}  // namespace sqlweave::xml
