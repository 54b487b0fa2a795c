#pragma once

#include <cstddef>
#include <forward_list>
#include <optional>
#include <sqlweave/mapper/value.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "mapper/src/expression/members.hpp"

namespace sqlweave::ognl {

/// Throws if one text that an expression or a statement builds would be this long.
void check_text_size(std::size_t size);

/// What names mean during one call. It also owns the values that are computed on the way.
class Scope {
 public:
  Scope(const ValueView& parameter, std::string_view database_id) : parameter_(parameter), database_id_(database_id) {}

  [[nodiscard]] const ValueView& parameter() const noexcept { return parameter_; }

  /// A name from `<bind>` or `<foreach>`, `_parameter` or `_databaseId`.
  [[nodiscard]] std::optional<ValueView> variable(std::string_view name) const {
    for (const Variable& known : variables_) {
      if (known.value && known.name == name) {
        return known.value;
      }
    }
    return name.starts_with('_') ? built_in_variable(name) : std::nullopt;
  }

  /// A name that the parameter object answers to.
  [[nodiscard]] ValueView from_parameter(std::string_view name, const FieldCache& cache) {
    return parameter_.kind() == Kind::object ? field_of(parameter_, name, cache, *this) : from_other_parameter(name);
  }

  /// A variable's number, for `slot`. A new variable has no value, and so hides nothing.
  [[nodiscard]] std::size_t declare(std::string_view name);
  [[nodiscard]] std::optional<ValueView>& slot(std::size_t number) { return variables_[number].value; }

  /// These last as long as the scope.
  [[nodiscard]] Value& new_value() { return values_.emplace_front(); }
  [[nodiscard]] ValueView keep(Value value);
  /// A list that borrows its items, so that a struct in it stays a struct.
  [[nodiscard]] ValueView keep_list(std::vector<ValueView> items);

  /// Counts the turns of a loop, and throws past the limit for one call.
  void count_turns(std::size_t count);

 private:
  struct Variable {
    std::string_view name;
    std::optional<ValueView> value;
  };

  [[nodiscard]] std::optional<ValueView> built_in_variable(std::string_view name) const;
  [[nodiscard]] ValueView from_other_parameter(std::string_view name) const;
  void count_bytes(std::size_t count);

  ValueView parameter_;
  std::string_view database_id_;
  std::vector<Variable> variables_;
  std::forward_list<Value> values_;
  std::forward_list<std::vector<ValueView>> lists_;
  std::size_t kept_bytes_ = 0;
  std::size_t turns_ = 0;
};

}  // namespace sqlweave::ognl
