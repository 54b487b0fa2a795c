#pragma once

#include <sqlweave/session/factory_builder.hpp>

#include "command.hpp"

namespace sqlweave::cli {

/// A builder that has been told all that the common options say. Throws `WrongUsage`.
[[nodiscard]] SessionFactoryBuilder make_builder(const CommonOptions& options);

/// Adds a command's own arguments, each of which is a configuration or names mapper files.
[[nodiscard]] CommonOptions with_paths(CommonOptions options, const std::vector<std::string>& paths);

}  // namespace sqlweave::cli
