#include "demo_tables.hpp"

#include <iostream>
#include <stdexcept>

namespace wms {
namespace {

sqlweave::SessionFactory make_factory(const std::string& url) {
  const sqlweave::Configuration configuration{
      .database_id_provider = {{
          {"SQLite", "sqlite"},
          {"MySQL", "mysql"},
          {"MariaDB", "mysql"},
          {"PostgreSQL", "postgresql"},
      }},
  };
  return sqlweave::SessionFactoryBuilder(configuration).url(url).mappers(SAMPLE_FOLDER "/mappers/tables.xml").build();
}

}  // namespace

DemoTables::DemoTables(const std::string& url) : factory_(make_factory(url)) {
  if (const std::vector<std::string> taken = list(); !taken.empty()) {
    throw std::runtime_error("the database already has a table " + taken.front() +
                             "; the demo needs one without tables named st_stock_stream* or sqlweave_*");
  }
  sqlweave::Session db = factory_.open_session();
  db.update("tables.create");
  try {
    db.update("tables.index");
  } catch (...) {
    drop();
    throw;
  }
}

DemoTables::~DemoTables() { drop(); }

std::vector<std::string> DemoTables::list() const {
  std::vector<std::string> tables = factory_.open_session().select_list<std::string>("tables.list");
  std::erase_if(tables, [](const std::string& name) {
    return !name.starts_with("st_stock_stream") && !name.starts_with("sqlweave_");
  });
  return tables;
}

void DemoTables::drop() const noexcept {
  try {
    const std::vector<std::string> tables = list();
    sqlweave::Session db = factory_.open_session();
    // The old table goes last: on PostgreSQL the shards use its sequence.
    for (const std::string& table : tables) {
      if (table != "st_stock_stream") {
        db.update("tables.drop", {{"table", table}});
      }
    }
    db.update("tables.drop", {{"table", "st_stock_stream"}});
  } catch (const std::exception& error) {
    std::cerr << "inventory-stream: could not drop the demo's tables: " << error.what() << '\n';
  }
}

}  // namespace wms
