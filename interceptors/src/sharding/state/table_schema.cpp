#include "interceptors/src/sharding/state/table_schema.hpp"

#include "mapper/src/text/strings.hpp"

namespace sqlweave::sharding {

std::optional<std::size_t> TableSchema::find_column(std::string_view name) const {
  std::optional<std::size_t> similar;
  int matches = 0;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (columns[index].name == name) {
      return index;
    }
    if (text::equals_ignoring_case(columns[index].name, name)) {
      similar = index;
      ++matches;
    }
  }
  return matches == 1 ? similar : std::nullopt;
}

}  // namespace sqlweave::sharding
