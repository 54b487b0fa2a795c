#include "factory.hpp"

#include <fmt/core.h>

#include <utility>

namespace sqlweave::cli {
namespace {

std::pair<std::string, std::string> split_assignment(std::string_view option, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw WrongUsage(fmt::format("{} takes NAME=VALUE", option));
  }
  return {assignment.substr(0, equals), assignment.substr(equals + 1)};
}

}  // namespace

SessionFactoryBuilder make_builder(const CommonOptions& options) {
  if (options.config.empty() && options.mappers.empty()) {
    throw WrongUsage("name a configuration with --config FILE, or mapper files with --mapper PATH");
  }
  SessionFactoryBuilder builder;
  if (!options.config.empty()) {
    builder.configuration_file(options.config);
  }
  for (const std::string& pattern : options.mappers) {
    builder.mappers(pattern);
  }
  if (!options.url.empty()) {
    builder.url(options.url);
  }
  if (!options.database_id.empty()) {
    builder.database_id(options.database_id);
  }
  for (const std::string& assignment : options.settings) {
    auto [name, value] = split_assignment("--setting", assignment);
    builder.setting(std::move(name), std::move(value));
  }
  for (const std::string& assignment : options.defines) {
    auto [name, value] = split_assignment("--define", assignment);
    builder.define(std::move(name), std::move(value));
  }
  return builder;
}

}  // namespace sqlweave::cli
