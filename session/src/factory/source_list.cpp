#include "session/src/factory/source_list.hpp"

#include <fmt/core.h>

#include <sqlweave/mapper/errors.hpp>

namespace sqlweave::detail {

SourceList::SourceList(const Configuration& configuration) {
  if (!configuration.data_source.url.empty()) {
    environment_ = &add(configuration.data_source);
  }
  for (const DataSourceSetOptions& set : configuration.data_source_sets) {
    for (const ShardOptions& shard : set.shards) {
      add(shard.primary);
    }
  }
}

const Source& SourceList::add(const DataSourceOptions& options) {
  try {
    const Source& source = *sources_.emplace_back(std::make_unique<const Source>(options, sources_.size()));
    if (!by_name_.emplace(options.name, &source).second) {
      throw ConfigError("another data source has the same name");
    }
    return source;
  } catch (Error& error) {
    error.add_context("data source " + options.name);
    throw;
  }
}

const Source& SourceList::at(std::size_t index) const {
  if (index >= size()) {
    throw UsageError(fmt::format("there is no data source {}; the factory has {}", index, size()));
  }
  return *sources_[index];
}

const Source& SourceList::named(std::string_view name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    return *found->second;
  }
  std::vector<std::string_view> names;
  names.reserve(size());
  for (const auto& source : sources_) {
    names.push_back(source->info.name);
  }
  throw Refusal("unknown-source",
                fmt::format("there is no data source '{}'{}", text::printable(name), text::did_you_mean(name, names)));
}

}  // namespace sqlweave::detail
