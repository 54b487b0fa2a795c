#include <fmt/core.h>

#include <sqlweave/mapper/errors.hpp>
#include <sqlweave/session/reducers.hpp>
#include <unordered_set>

#include "mapper/src/expression/expression.hpp"

namespace sqlweave::detail {
namespace {

/// The expression language adds integers and decimals exactly.
Value sum(const Value& left, const Value& right) {
  const Value operands{{"left", left}, {"right", right}};
  return Expression("left + right").evaluate(operands.view());
}

void merge(Value::Map& total, Value::Map part) {
  std::unordered_set<std::string_view> taken;
  for (const Value::Entry& entry : total) {
    taken.insert(entry.key);
  }
  if (std::any_of(part.begin(), part.end(), [&](const Value::Entry& entry) { return taken.contains(entry.key); })) {
    refuse_colliding_key();
  }
  combine(total, std::move(part));
}

}  // namespace

void refuse_overflowing_total() {
  throw MappingError("map_reduce: the total of the shards does not fit its type; return a wider one, or a Decimal");
}

void refuse_colliding_key() {
  throw MappingError(
      "map_reduce: the maps of two shards have the same key; give it a reducer that says how their values combine");
}

void combine(Decimal& total, const Decimal& part) { total = sum(total, part).as<Decimal>(); }

void combine(Value& total, Value part) {
  if (part.is_null()) {
    return;
  }
  if (total.is_null()) {
    total = std::move(part);
  } else if (total.view().is_number() && part.view().is_number()) {
    total = sum(total, part);
  } else if (total.kind() == Kind::list && part.kind() == Kind::list) {
    combine(total.items(), std::move(part.items()));
  } else if (total.kind() == Kind::map && part.kind() == Kind::map) {
    merge(total.entries(), std::move(part.entries()));
  } else {
    throw MappingError(fmt::format("map_reduce: {} and {} have no total; give it a reducer", describe(total.kind()),
                                   describe(part.kind())));
  }
}

}  // namespace sqlweave::detail
