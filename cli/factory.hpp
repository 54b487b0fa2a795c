#pragma once

#include <sqlweave/session/factory_builder.hpp>

#include "command.hpp"

namespace sqlweave::cli {

/// A builder that has been told all that the common options say. Throws `WrongUsage`.
[[nodiscard]] SessionFactoryBuilder make_builder(const CommonOptions& options);

}  // namespace sqlweave::cli
