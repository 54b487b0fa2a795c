#pragma once

#include <sqlweave/mapper/result_map.hpp>

// What can be told about a result map without seeing a result.
namespace sqlweave::result {

[[nodiscard]] inline bool is_join(const ResultMapping& mapping) {
  return mapping.result_map != nullptr && mapping.select == nullptr && mapping.result_set.empty();
}

/// Whether the mapping leads to other objects rather than to a column's value.
[[nodiscard]] inline bool is_link(const ResultMapping& mapping) {
  return mapping.result_map != nullptr || mapping.select != nullptr;
}

/// Whether several rows may make one result: the map, or a case of its discriminator, has a join.
[[nodiscard]] bool has_joins(const ResultMap& map);

}  // namespace sqlweave::result
