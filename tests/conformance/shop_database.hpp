#pragma once

#include <string>
#include <string_view>

#include "tests/support/temp_folder.hpp"
#include "tests/support/test_database.hpp"

namespace sqlweave::testing {

inline const std::string conformance_folder = "tests/data/conformance/";

/// Creates the cases' tables and rows. The script is SQLite's, so its column types are respelt for the servers.
inline void create_shop(TestDatabase& database) {
  std::string script = read_file(conformance_folder + "schema.sql");
  const auto respell = [&](std::string_view from, const std::string& to) {
    for (auto at = script.find(from); at != std::string::npos; at = script.find(from, at + to.size())) {
      script.replace(at, from.size(), to);
    }
  };
  if (database.dialect() != Dialect::sqlite) {
    respell("INTEGER PRIMARY KEY AUTOINCREMENT", database.generated_key());
    respell(" TEXT", " VARCHAR(100)");
    respell(" REAL", " DOUBLE PRECISION");
  }
  database.run(script);
  if (database.dialect() == Dialect::postgresql) {
    static_cast<void>(database.scalar("SELECT setval(pg_get_serial_sequence('product', 'id'), MAX(id)) FROM product"));
  }
}

}  // namespace sqlweave::testing
