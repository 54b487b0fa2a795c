#pragma once

#include <memory>
#include <span>
#include <sqlweave/mapper/mapped_statement.hpp>
#include <string_view>

namespace sqlweave {

/// Owns loaded statements and result maps, whose addresses never change, even when the catalog is moved.
/// Safe to share between threads once nothing more is added.
class StatementCatalog {
 public:
  StatementCatalog();
  StatementCatalog(StatementCatalog&& other) noexcept;
  StatementCatalog& operator=(StatementCatalog&& other) noexcept;
  ~StatementCatalog();

  /// By `namespace.id`, or by the part after the last dot if only one statement ends so. Null if there is none.
  [[nodiscard]] const MappedStatement* find(std::string_view id) const noexcept;

  /// The same, but throws a `UsageError` that suggests a close id.
  [[nodiscard]] const MappedStatement& at(std::string_view id) const;

  /// In the order in which they were added.
  [[nodiscard]] std::span<const MappedStatement* const> statements() const noexcept;
  [[nodiscard]] std::span<const ResultMap* const> result_maps() const noexcept;

  /// Throws `ConfigError` if the id is taken.
  MappedStatement& add(std::unique_ptr<MappedStatement> statement);
  ResultMap& add(std::unique_ptr<ResultMap> result_map);

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace sqlweave
