#pragma once

#include <sqlweave/sqlweave.hpp>
#include <string>
#include <vector>

namespace wms {

/// Creates `st_stock_stream`, and in the end drops it with its shards and sqlweave's control tables.
class DemoTables {
 public:
  /// Throws, with nothing changed, if the database already has a table that could be taken for one of those.
  explicit DemoTables(const std::string& url);
  DemoTables(const DemoTables&) = delete;
  DemoTables& operator=(const DemoTables&) = delete;
  ~DemoTables();

 private:
  [[nodiscard]] std::vector<std::string> list() const;
  void drop() const noexcept;

  sqlweave::SessionFactory factory_;
};

}  // namespace wms
