#include <fmt/core.h>

#include <set>
#include <sqlweave/mapper/errors.hpp>
#include <vector>

#include "mapper/src/result/plan.hpp"
#include "mapper/src/usage/type_fit.hpp"

namespace sqlweave::usage {
namespace {

using result::bare;

class Fit {
 public:
  explicit Fit(Problems& problems) : problems_(problems) {}

  void add(const ResultMap* map, const TypeInfo& type) {
    if (map != nullptr && seen_.emplace(map, &bare(type)).second) {
      waiting_.emplace_back(map, &bare(type));
    }
  }

  void check_all() {
    while (!waiting_.empty()) {
      const auto [map, type] = waiting_.back();
      waiting_.pop_back();
      check_map(*map, *type);
    }
  }

 private:
  void check_map(const ResultMap& map, const TypeInfo& type) {
    if (map.discriminator) {
      for (const Discriminator::Case& option : map.discriminator->cases) {
        add(option.result_map, type);
      }
    }
    const std::optional<std::size_t> alternative = result::find_alternative(type, map.type);
    const TypeInfo& owner = alternative ? bare(type.alternatives[*alternative]()) : type;
    for (const ResultMapping& mapping : map.mappings) {
      try {
        if (owner.shape == Shape::object && !mapping.property.empty()) {
          follow(mapping, bare(result::Property::require(owner, mapping.property).type()));
        }
      } catch (const MappingError& error) {
        problems_.push_back(
            {.location = mapping.location, .message = fmt::format("result map {}: {}", map.id, error.what())});
      }
    }
  }

  void follow(const ResultMapping& mapping, const TypeInfo& property) {
    const TypeInfo& child = property.shape == Shape::list ? property.element() : property;
    const bool selects = mapping.select != nullptr && mapping.select->result_maps.size() == 1;
    add(selects ? mapping.select->result_maps.front() : mapping.result_map, child);
  }

  Problems& problems_;
  std::set<std::pair<const ResultMap*, const TypeInfo*>> seen_;
  std::vector<std::pair<const ResultMap*, const TypeInfo*>> waiting_;
};

}  // namespace

void check_results(const MappedStatement& statement, const TypeInfo& result, Problems& problems) {
  // With several result maps, a result is a list for each.
  const bool lists = statement.result_maps.size() > 1 && bare(result).shape == Shape::list;
  Fit fit(problems);
  for (const ResultMap* map : statement.result_maps) {
    fit.add(map, lists ? bare(result).element() : result);
  }
  fit.check_all();
}

}  // namespace sqlweave::usage
