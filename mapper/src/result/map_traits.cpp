#include "mapper/src/result/map_traits.hpp"

#include <unordered_set>
#include <vector>

namespace sqlweave::result {
namespace {

enum class Reach : bool { cases, cases_and_links };

bool any_mapping(const ResultMap& start, Reach reach, bool (*matches)(const ResultMapping&)) {
  std::unordered_set<const ResultMap*> seen;
  std::vector<const ResultMap*> waiting;
  const auto visit_later = [&](const ResultMap* map) {
    if (map != nullptr && seen.insert(map).second) {
      waiting.push_back(map);
    }
  };
  for (const ResultMap* map = &start;; waiting.pop_back()) {
    for (const ResultMapping& mapping : map->mappings) {
      if (matches(mapping)) {
        return true;
      }
      visit_later(reach == Reach::cases_and_links ? mapping.result_map : nullptr);
    }
    if (map->discriminator) {
      for (const Discriminator::Case& option : map->discriminator->cases) {
        visit_later(option.result_map);
      }
    }
    if (waiting.empty()) {
      return false;
    }
    map = waiting.back();
  }
}

}  // namespace

bool has_joins(const ResultMap& map) { return any_mapping(map, Reach::cases, is_join); }

bool has_nested_selects(const ResultMap& map) {
  return any_mapping(map, Reach::cases_and_links,
                     [](const ResultMapping& mapping) { return mapping.select != nullptr; });
}

}  // namespace sqlweave::result
