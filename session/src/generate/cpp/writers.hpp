#pragma once

#include <sqlweave/session/generate.hpp>
#include <sqlweave/xml/mapper_loader.hpp>
#include <string>
#include <vector>

#include "session/src/generate/model.hpp"

namespace sqlweave::generate {

constexpr std::string_view banner = "// Written by `sqlweave generate`. Edit the mapper files, not this one.\n";

[[nodiscard]] std::string write_header(const Model& model, const GenerateOptions& options);

/// The source file that defines `add_embedded_mappers`. Throws `ConfigError` for a file that cannot be read.
[[nodiscard]] std::string write_embedded(const std::vector<MapperSource>& sources, const GenerateOptions& options);

}  // namespace sqlweave::generate
