#pragma once

#include <array>
#include <atomic>
#include <sqlweave/mapper/statement_catalog.hpp>
#include <string>
#include <vector>

namespace sqlweave::detail {

class LiveCatalog;
class MapperType;

/// Which statement each member of the program's typed mappers stands for in one factory. That is settled once, and
/// kept as ids, so that it outlasts a reload. Safe to share between threads.
class TypedMappers {
 public:
  /// Checks every mapper type whose namespace `catalog` has, or an earlier catalog had.
  void check(const StatementCatalog& catalog, Problems& problems) const;

  /// One for each member. Throws `ConfigError` if the type has not been checked yet, and does not fit.
  [[nodiscard]] const std::vector<std::string>& ids_of(const MapperType& type, const LiveCatalog& catalog) const;

 private:
  struct Entry;

  [[nodiscard]] const Entry& entry_of(const MapperType& type) const;

  MemoKey key_;
  mutable std::atomic<bool> started_ = false;
  std::array<Memo, 64> entries_;  // A memo is a list, and a program may have hundreds of mappers.
};

}  // namespace sqlweave::detail
