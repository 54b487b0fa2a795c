#include <soci/soci.h>

#include <iostream>
#include <sqlweave/sqlweave.hpp>

#include "mappers.hpp"

int main() try {
  sqlweave::SessionFactoryBuilder builder;
  shop::add_embedded_mappers(builder);
  sqlweave::Session session = builder.url("jdbc:sqlite::memory:").build().open_session();
  sqlweave::Transaction transaction = session.begin();
  const std::string sku = "BOLT-8";
  transaction.soci_session() << "CREATE TABLE item (id INTEGER PRIMARY KEY, sku TEXT NOT NULL)";
  transaction.soci_session() << "INSERT INTO item VALUES (7, :sku)", soci::use(sku);
  std::cout << transaction.mapper<shop::ItemMapper>().label(7).value_or("nothing") << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
