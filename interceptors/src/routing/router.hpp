#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <sqlweave/interceptors/data_source_routing.hpp>
#include <string_view>

#include "mapper/src/expression/expression.hpp"

namespace sqlweave::routing {

/// A set's key expression and strategy, by which statements and scopes alike find their shard.
/// Safe to share between threads.
class Router {
 public:
  /// Throws `ConfigError` if the key is no expression.
  Router(RoutingRule rule, const Extensions& extensions, ShardStrategy strategy);

  [[nodiscard]] const RoutingRule& rule() const noexcept { return rule_; }
  /// Whether the key only names a property, as `user.userId` does, and computes nothing.
  [[nodiscard]] bool key_is_path() const noexcept { return key_is_path_; }
  /// Throws `MappingError` if it cannot be read.
  [[nodiscard]] Value key_of(const ValueView& parameter) const;
  /// Throws `Refusal` if no shard takes the key.
  [[nodiscard]] std::size_t shard_of(const ValueView& key) const;

 private:
  RoutingRule rule_;
  std::optional<Expression> key_;
  bool key_is_path_;
  ShardStrategy strategy_;
};

/// Gathers the keys of one call. Throws `Refusal` unless they all lie in one shard.
class Choice {
 public:
  /// A statement in a scope on one of the set's shards needs no key of its own.
  enum class For : std::uint8_t { statement, statement_in_scope, scope };

  Choice(const Router& router, For purpose) : router_(router), purpose_(purpose) {}

  void keep_first_key() noexcept { keeps_first_key_ = true; }

  /// The key of an object, or of each object in a list.
  void add_parameter(const ValueView& parameter);
  /// A key, or a list of keys.
  void add_key(const ValueView& key);
  /// `reason` ends the sentence "the key ...".
  void add_missing_key(std::string_view reason) const;

  /// Nothing only for a statement in a scope.
  [[nodiscard]] std::optional<std::size_t> shard() const;
  /// Null unless it has been asked to keep it.
  [[nodiscard]] const Value& first_key() const noexcept { return first_key_; }

 private:
  void add_key_of(const ValueView& object);
  [[nodiscard]] Value key_or_null(const ValueView& object) const;
  /// A list, or what is no key.
  void add_other_key(const ValueView& key);

  const Router& router_;
  For purpose_;
  bool keeps_first_key_ = false;
  std::optional<std::size_t> shard_;
  Value first_key_;
};

}  // namespace sqlweave::routing
