#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace sqlweave {

/// The `<property name= value=>` pairs of a plugin, a data source or `<properties>`.
using Properties = std::map<std::string, std::string, std::less<>>;

enum class Substitution : std::uint8_t {
  guarded,  ///< `${}` takes only what cannot change the statement's meaning.
  raw,      ///< `${}` pastes any text, as in MyBatis.
};

enum class AutoMapping : std::uint8_t { none, partial, full };

/// A configuration's `<settings>`. Each member is the setting of the same name in camel case.
struct Settings {
  Substitution substitution = Substitution::guarded;
  AutoMapping auto_mapping_behavior = AutoMapping::partial;
  bool call_setters_on_nulls = false;
  bool return_instance_for_empty_row = false;
  bool nullable_on_for_each = false;
  bool use_generated_keys = false;
  bool log_values = false;  ///< Puts bound values and sharding keys in the log.
  bool metrics = false;     ///< Counts what `SessionFactory::metrics()` reports.
  std::optional<std::chrono::milliseconds> default_statement_timeout;
};

}  // namespace sqlweave
