#include <sqlweave/session/shard_admin.hpp>

#include "tests/docs/shop.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Shop {
  void check() {
    docs::run_sql("app.db", "CREATE TABLE site (region TEXT PRIMARY KEY); INSERT INTO site VALUES ('eu-1'), ('us-1')");
    builder.plugin("TableSharding", {{"shardingTables", "site:2"},
                                     {"shardingColumn", "region"},
                                     {"calculator", "byRegion"},
                                     {"policyLeaseMillis", "0"}});
    const sw::ShardAdmin admin(builder.build());
    admin.init();
    admin.migrate("site");
  }
};
