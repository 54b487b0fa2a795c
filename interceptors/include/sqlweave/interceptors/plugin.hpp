#pragma once

#include <functional>
#include <memory>
#include <sqlweave/interceptors/interceptor.hpp>
#include <sqlweave/mapper/settings.hpp>
#include <string_view>
#include <type_traits>

/// Lets a configuration name an interceptor: `SQLWEAVE_PLUGIN(TenantFilter, "TenantFilter")`. Put it at namespace
/// scope, in a file that is linked into the program. The class is made from the plugin's `Properties`, or from nothing.
#define SQLWEAVE_PLUGIN(Type, name) SQLWEAVE_DETAIL_PLUGIN(Type, name, __COUNTER__)

#define SQLWEAVE_DETAIL_PLUGIN(Type, name, number)                                 \
  static const ::sqlweave::detail::LinkedPlugin SQLWEAVE_DETAIL_PLUGIN_ID(number){ \
      name, ::sqlweave::detail::make_plugin<Type>};
#define SQLWEAVE_DETAIL_PLUGIN_ID(number) sqlweave_plugin_##number

namespace sqlweave {

/// Makes an interceptor from a `<plugin>`'s properties. Throwing stops the factory's start.
using PluginFactory = std::function<std::shared_ptr<Interceptor>(const Properties&)>;

namespace detail {

/// Throws `ConfigError`, with a suggestion, for a property that is not one of the known ones.
void expect_properties(const Properties& properties, std::initializer_list<std::string_view> known);

template <class T>
std::shared_ptr<Interceptor> make_plugin(const Properties& properties) {
  if constexpr (std::is_constructible_v<T, const Properties&>) {
    return std::make_shared<T>(properties);
  } else {
    expect_properties(properties, {});
    return std::make_shared<T>();
  }
}

/// One SQLWEAVE_PLUGIN. They form a list that only grows, as the program's static objects are made.
struct LinkedPlugin {
  using Make = std::shared_ptr<Interceptor> (*)(const Properties&);

  LinkedPlugin(std::string_view plugin_name, Make make_plugin) noexcept;

  std::string_view name;
  Make make;
  const LinkedPlugin* next = nullptr;
};

}  // namespace detail
}  // namespace sqlweave
