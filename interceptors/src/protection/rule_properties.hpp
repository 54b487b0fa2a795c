#pragma once

#include <chrono>
#include <sqlweave/interceptors/protection_rule.hpp>
#include <sqlweave/mapper/settings.hpp>
#include <vector>

namespace sqlweave::protection {

/// What the properties of the protector's `<plugin>` say.
struct ProtectorOptions {
  /// Long enough that a healthy service logs nothing.
  std::chrono::milliseconds slow_threshold = std::chrono::seconds{1};
  std::vector<ProtectionRule> rules;
};

/// Throws `ConfigError` for a property that is unknown or whose value cannot be read.
[[nodiscard]] ProtectorOptions read_options(const Properties& properties);

}  // namespace sqlweave::protection
