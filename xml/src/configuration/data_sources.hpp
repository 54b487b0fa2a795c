#pragma once

#include <sqlweave/xml/data_source_options.hpp>
#include <vector>

#include "xml/src/configuration/configuration_file.hpp"

namespace sqlweave::xml {

/// The data source of the default environment in `<environments>`. The others are not looked at.
[[nodiscard]] DataSourceOptions read_environments(const Node& environments, ConfigurationFile& file);

[[nodiscard]] std::vector<DataSourceSetOptions> read_data_source_sets(const Node& sets, ConfigurationFile& file);

}  // namespace sqlweave::xml
