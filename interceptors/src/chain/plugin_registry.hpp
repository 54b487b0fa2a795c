#pragma once

#include <functional>
#include <map>
#include <memory>
#include <sqlweave/interceptors/plugin.hpp>
#include <string>
#include <string_view>

namespace sqlweave {

/// What the names in `<plugin interceptor="...">` mean. It starts with those of SQLWEAVE_PLUGIN.
class PluginRegistry {
 public:
  PluginRegistry();

  /// Replaces any earlier meaning.
  void add(std::string name, PluginFactory make);

  /// A Java class name also finds the plugin that has its last part as a name. Throws `ConfigError` if none does.
  [[nodiscard]] std::shared_ptr<Interceptor> make(std::string_view name, const Properties& properties) const;

 private:
  std::map<std::string, PluginFactory, std::less<>> factories_;
};

}  // namespace sqlweave
