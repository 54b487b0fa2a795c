#pragma once

#include <cstddef>
#include <memory>
#include <sqlweave/interceptors/database.hpp>
#include <sqlweave/xml/configuration.hpp>
#include <string_view>
#include <vector>

#include "mapper/src/text/strings.hpp"
#include "session/src/pool/pool.hpp"

namespace sqlweave::detail {

struct Source {
  Source(const DataSourceOptions& options, std::size_t index) : info{options.name, index}, pool(options) {}

  DataSourceInfo info;
  pool::Pool pool;
};

/// A factory's data sources: the environment's, if there is one, and then the primaries of each set.
class SourceList {
 public:
  SourceList() = default;
  /// Connects to nothing. Throws `ConfigError` for a bad URL, or a name that is used twice.
  explicit SourceList(const Configuration& configuration);

  [[nodiscard]] std::size_t size() const noexcept { return sources_.size(); }
  [[nodiscard]] const Source& at(std::size_t index) const;

  /// Throws `Refusal` if there is none of that name.
  [[nodiscard]] const Source& named(std::string_view name) const;

  /// For statements that nothing routes; null if there is none.
  [[nodiscard]] const Source* environment() const noexcept { return environment_; }

 private:
  const Source& add(const DataSourceOptions& options);

  std::vector<std::unique_ptr<const Source>> sources_;
  text::Map<const Source*> by_name_;
  const Source* environment_ = nullptr;
};

}  // namespace sqlweave::detail
