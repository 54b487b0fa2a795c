#pragma once

#include <sqlweave/session/shard_admin.hpp>

#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {

/// Builds a factory whose table `item` is split by `sku` into four shards, and takes the table to `policy`.
[[nodiscard]] inline SessionFactory build_sharded(SessionFactoryBuilder& builder,
                                                  Policy policy = Policy::singleWriteAndReadNew) {
  SessionFactory factory =
      builder
          .plugin("TableSharding",
                  {{"shardingTables", "item:4"}, {"shardingColumn", "sku"}, {"policyLeaseMillis", "0"}})
          .build();
  const ShardAdmin admin(factory);
  admin.init();
  admin.migrate("item");
  admin.set_policy("item", policy, {.yes = true});
  return factory;
}

[[nodiscard]] inline std::size_t shard_of(TestDatabase& database, const std::string& sku) {
  return database.scalar("SELECT shard FROM item__keys WHERE shard_key = ?", {sku}).as<std::size_t>();
}

}  // namespace sqlweave::testing
