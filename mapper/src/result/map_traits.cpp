#include "mapper/src/result/map_traits.hpp"

#include <algorithm>
#include <unordered_set>
#include <vector>

namespace sqlweave::result {

bool has_joins(const ResultMap& map) {
  std::unordered_set<const ResultMap*> seen;
  std::vector<const ResultMap*> waiting;
  for (const ResultMap* next = &map;; waiting.pop_back()) {
    if (std::any_of(next->mappings.begin(), next->mappings.end(), is_join)) {
      return true;
    }
    if (next->discriminator) {
      for (const Discriminator::Case& option : next->discriminator->cases) {
        if (option.result_map != nullptr && seen.insert(option.result_map).second) {
          waiting.push_back(option.result_map);
        }
      }
    }
    if (waiting.empty()) {
      return false;
    }
    next = waiting.back();
  }
}

}  // namespace sqlweave::result
