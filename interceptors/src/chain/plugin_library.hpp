#pragma once

#include <sqlweave/interceptors/plugin.hpp>
#include <string>
#include <vector>

namespace sqlweave {

using DeclaredPlugins = std::vector<const detail::DeclaredPlugin*>;

/// Those of the program and of the libraries that it links, which every factory has.
[[nodiscard]] DeclaredPlugins linked_plugins();

/// Those of one shared library, which stays loaded for good. The path is never searched for.
/// Throws `ConfigError` if the library is missing, is no plugin library, or was built for another ABI.
[[nodiscard]] DeclaredPlugins load_plugin_library(const std::string& path);

}  // namespace sqlweave
