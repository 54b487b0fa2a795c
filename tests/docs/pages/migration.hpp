#include <sqlweave/session/shard_admin.hpp>

#include "tests/docs/example.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Folder {
  static sw::SessionFactory build() {
    docs::run_sql(
        "app.db",
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INT); INSERT INTO orders VALUES (1, 1), (2, 2)");
    return sw::SessionFactoryBuilder()
        .url("jdbc:sqlite:app.db")
        .plugin("TableSharding",
                {{"shardingTables", "orders:2"}, {"shardingColumn", "customer"}, {"policyLeaseMillis", "0"}})
        .build();
  }

  void check() const {
    docs::expect(sw::ShardAdmin(factory).status().at(0).policy == sw::Policy::singleWriteAndReadNew);
  }

  sw::SessionFactory factory = build();
};
