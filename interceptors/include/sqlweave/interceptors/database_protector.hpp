#pragma once

#include <sqlweave/interceptors/interceptor.hpp>
#include <sqlweave/mapper/settings.hpp>
#include <string>
#include <vector>

namespace sqlweave {

/// Refuses an UPDATE or DELETE whose conditions all dropped out, unless the call says `all_rows`.
/// The property `requireShardKey` lists sharded tables on which a statement without a key is refused too.
class DatabaseProtector final : public Interceptor {
 public:
  /// Throws `ConfigError` for a property that it does not know.
  explicit DatabaseProtector(const Properties& properties);

  Outcome intercept(Invocation& call, Next next) const override;
  void review(const Invocation& call) const override;

 private:
  std::vector<std::string> keyed_tables_;
};

}  // namespace sqlweave
