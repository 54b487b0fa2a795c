#pragma once

#include <sqlweave/mapper/bound_sql.hpp>
#include <sqlweave/mapper/extensions.hpp>
#include <string_view>

#include "mapper/src/expression/arena.hpp"
#include "mapper/src/expression/scope.hpp"

namespace sqlweave::dynamic {

/// Reads what stands between `#{` and `}`. Throws ConfigError.
[[nodiscard]] ParameterSpec parse_parameter_spec(std::string_view content);

/// A `#{}` that is ready to fetch its value.
class Placeholder {
 public:
  /// Throws ConfigError if the type handler is not registered. `extensions` must outlive it.
  Placeholder(ParameterSpec spec, const Extensions& extensions, Arena& arena);
  Placeholder(const Placeholder&) = delete;
  Placeholder& operator=(const Placeholder&) = delete;
  ~Placeholder() = default;

  [[nodiscard]] const ParameterSpec& spec() const noexcept { return spec_; }

  /// Appends its mapping, or throws and appends nothing.
  void bind(ognl::Scope& scope, std::vector<ParameterMapping>& out) const;

 private:
  /// `.name` or `[name]`
  struct Step {
    std::string_view name;
    bool index = false;
    const Step* next = nullptr;
    ognl::FieldCache field;
  };

  [[nodiscard]] ValueView follow(ognl::Scope& scope) const;
  [[nodiscard]] Value convert(const ValueView& property) const;

  ParameterSpec spec_;
  const TypeHandler* handler_ = nullptr;
  Step root_;
};

}  // namespace sqlweave::dynamic
