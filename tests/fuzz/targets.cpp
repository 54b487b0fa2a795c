#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "tests/fuzz/seeds.hpp"

namespace sqlweave::fuzz {

std::span<const Target> targets() {
  static constexpr std::array all{Target{"expression", check_expression, expression_seeds},
                                  Target{"pattern", check_pattern, pattern_seeds},
                                  Target{"dynamic", check_dynamic, dynamic_seeds},
                                  Target{"substitution", check_substitution, substitution_seeds},
                                  Target{"sql", check_sql, sql_seeds},
                                  Target{"mapper", check_mapper, mapper_seeds},
                                  Target{"url", check_url, url_seeds}};
  return all;
}

const Target& target_named(std::string_view name) {
  for (const Target& target : targets()) {
    if (target.name == name) {
      return target;
    }
  }
  throw std::invalid_argument("there is no fuzz target '" + std::string(name) + "'");
}

std::string_view take_field(std::string_view& input) {
  const std::string_view field = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(field.size() + 1, input.size()));
  return field;
}

Dialect take_dialect(std::string_view& input) {
  if (input.empty()) {
    return Dialect::generic;
  }
  const auto dialect = static_cast<Dialect>(input.front() & 3);
  input.remove_prefix(1);
  return dialect;
}

void require(bool holds, std::source_location place) {
  if (!holds) {
    throw std::logic_error(std::string(place.file_name()) + ":" + std::to_string(place.line()) + " does not hold");
  }
}

}  // namespace sqlweave::fuzz
