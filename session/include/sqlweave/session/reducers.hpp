#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <optional>
#include <sqlweave/mapper/value.hpp>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// A reducer is given the result of each shard, in the order of the shards, and may return any type.
namespace sqlweave {

namespace detail {

[[noreturn]] void refuse_overflowing_total();
[[noreturn]] void refuse_colliding_key();
void combine(Decimal& total, const Decimal& part);
void combine(Value& total, Value part);

template <class T>
void combine(std::optional<T>& total, std::optional<T> part);

template <class T>
  requires(!std::is_same_v<T, Decimal> && !std::is_same_v<T, Value>)
void combine(T& total, T part) {
  static_assert(!std::is_same_v<T, bool> && !std::is_convertible_v<T, std::string_view>,
                "booleans and texts have no total; give map_reduce a reducer");
  if constexpr (std::is_integral_v<T>) {
    if (__builtin_add_overflow(total, part, &total)) {
      refuse_overflowing_total();
    }
  } else if constexpr (requires { typename T::key_type; }) {
    total.merge(part);  // It leaves behind the entries whose keys are taken.
    if (requires { typename T::mapped_type; } && !part.empty()) {
      refuse_colliding_key();
    }
  } else if constexpr (requires { total.insert(total.end(), part.begin(), part.end()); }) {
    total.insert(total.end(), std::make_move_iterator(part.begin()), std::make_move_iterator(part.end()));
  } else {
    static_assert(requires { total += part; }, "this type has no +=; give map_reduce a reducer");
    total += part;
  }
}

template <class T>
void combine(std::optional<T>& total, std::optional<T> part) {
  if (total && part) {
    combine(*total, std::move(*part));
  } else if (part) {
    total = std::move(part);
  }
}

}  // namespace detail

/// The default reducer. Numbers add, sequences concatenate, maps and sets merge, and any other type needs a `+=`.
/// An empty optional or a null `Value` counts for nothing, as NULL does in SQL's SUM.
/// Throws `MappingError` if two maps have the same key, or the total does not fit its type.
struct Combine {
  template <class T>
  [[nodiscard]] T operator()(std::vector<T> parts) const {
    T total = std::move(parts.at(0));
    for (std::size_t index = 1; index < parts.size(); ++index) {
      detail::combine(total, std::move(parts[index]));
    }
    return total;
  }
};

/// A reducer that keeps the first `count` rows of all shards, in the order that `before(a, b)` gives. Ties go to the
/// earlier shard. Each shard must return at least its own first `count` in that order.
template <class Before>
[[nodiscard]] auto top_n(std::size_t count, Before before) {
  return [count, before = std::move(before)]<class Row>(std::vector<std::vector<Row>> parts) {
    std::vector<Row> rows = Combine{}(std::move(parts));
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    const auto last = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, rows.size()));
    std::partial_sort(order.begin(), last, order.end(), [&](std::size_t left, std::size_t right) {
      return left < right ? !before(rows[right], rows[left]) : before(rows[left], rows[right]);
    });
    std::vector<Row> top;
    std::transform(order.begin(), last, std::back_inserter(top), [&](std::size_t at) { return std::move(rows[at]); });
    return top;
  };
}

}  // namespace sqlweave
