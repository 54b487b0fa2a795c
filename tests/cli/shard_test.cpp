#include <gtest/gtest.h>

#include <array>
#include <nlohmann/json.hpp>

#include "tests/cli/workspace.hpp"
#include "tests/support/test_database.hpp"

namespace sqlweave::testing {
namespace {

using ::testing::IsSubstring;

class ShardCommand : public ::testing::Test {
 protected:
  void SetUp() override {
    database.run(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, region INT NOT NULL);"
        "INSERT INTO orders (region) VALUES (0), (0), (0), (0), (1)");
    workspace_.write("config.xml", R"(<configuration><plugins><plugin interceptor="TableSharding">
      <property name="shardingTables" value="orders:2"/><property name="shardingColumn" value="region"/>
      <property name="calculator" value="mod"/><property name="policyLeaseMillis" value="1"/>
    </plugin></plugins></configuration>)");
  }

  CommandResult shard(std::vector<std::string> arguments, int status = 0) {
    arguments.insert(arguments.begin(), "shard");
    arguments.insert(arguments.end(), {"--config", "config.xml", "--url", database.url()});
    CommandResult result = workspace_.sqlweave(arguments);
    EXPECT_EQ(result.status, status) << arguments[1] << ": " << result.err;
    return result;
  }

  TestDatabase database{Dialect::sqlite};

 private:
  Workspace workspace_;
};

TEST_F(ShardCommand, TakesATableAlongTheCopyTrack) {
  EXPECT_PRED_FORMAT2(IsSubstring, "next step   sqlweave shard init", shard({"status"}).out);
  EXPECT_EQ(shard({"init"}).out, "orders in default: 2 shards (2 new), policy off\n");
  const std::string plan = shard({"migrate", "orders", "--dry-run"}).out;
  const CommandResult migrated = shard({"migrate", "orders"});
  EXPECT_EQ(migrated.out, plan);
  EXPECT_PRED_FORMAT2(IsSubstring, "backfill in default: 5/5 rows", migrated.err);
  EXPECT_PRED_FORMAT2(IsSubstring, "    1        1           1  ##########\n", shard({"status"}).out);

  shard({"alter", "orders", "ADD COLUMN note TEXT"});
  database.run("UPDATE orders_1 SET note = 'stray'");
  EXPECT_EQ(shard({"verify", "orders"}, 1).out, "default: 5 rows, 0 missing, 0 extra, 1 different, 0 misplaced\n");
  const auto repaired = nlohmann::json::parse(shard({"verify", "orders", "--repair", "--format", "json"}).out);
  EXPECT_EQ(repaired["results"][0]["repaired"]["different"], 1);

  EXPECT_PRED_FORMAT2(IsSubstring, "add --yes", shard({"policy", "orders", "singleWriteAndReadNew"}, 1).err);
  EXPECT_EQ(shard({"policy", "orders", "singlewriteandreadnew", "--yes"}).out,
            "default: doubleWriteAndReadNew -> singleWriteAndReadNew\n");
}

TEST_F(ShardCommand, DrainsBothWays) {
  shard({"init", "orders"});
  shard({"policy", "orders", "singleWriteAndDoubleRead", "--yes"});
  EXPECT_EQ(shard({"drain", "orders", "--chunk-rows", "2"}).out, "default: finished with 5 rows\n");
  shard({"drain", "orders", "--back"});
  const auto status = nlohmann::json::parse(shard({"status", "--format", "json"}).out)["results"][0];
  EXPECT_EQ(status["oldTable"]["rows"], 5);
  EXPECT_EQ(status["nextStep"], "sqlweave shard policy orders off");
}

TEST_F(ShardCommand, ExitsWith2ForWrongUsage) {
  EXPECT_PRED_FORMAT2(IsSubstring, "the policies are off, ", shard({"policy", "orders", "on"}, 2).err);
  shard({"backfill"}, 2);
  shard({"backfill", "orders", "--chunk-rows", "0"}, 2);
  shard({"drain", "orders", "--timeout", "-1"}, 2);
  shard({"alter", "orders"}, 2);
}

TEST(ShardCommandOnASet, CoversEveryPrimaryAndNoReplica) {
  std::array<TestDatabase, 3> databases{TestDatabase(Dialect::sqlite), TestDatabase(Dialect::sqlite),
                                        TestDatabase(Dialect::sqlite)};
  for (TestDatabase& database : databases) {
    database.run("CREATE TABLE orders (id INTEGER PRIMARY KEY, region INT NOT NULL); INSERT INTO orders VALUES (1, 1)");
  }
  Workspace workspace;
  workspace.write("config.xml", R"(<configuration><plugins><plugin interceptor="TableSharding">
      <property name="shardingTables" value="orders:2"/><property name="shardingColumn" value="region"/>
      <property name="calculator" value="mod"/><property name="policyLeaseMillis" value="1"/></plugin></plugins>
    <dataSourceSets><dataSourceSet id="regions" key="region">
      <shard url=")" + databases[0].xml_url() +
                                    R"("><replica url=")" + databases[2].xml_url() + R"("/></shard>
      <shard url=")" + databases[1].xml_url() +
                                    R"("/></dataSourceSet></dataSourceSets></configuration>)");
  for (std::vector<std::string> arguments :
       std::vector<std::vector<std::string>>{{"init"},
                                             {"policy", "orders", "doubleWriteAndReadOld"},
                                             {"backfill", "orders"},
                                             {"verify", "orders"},
                                             {"migrate", "orders"},
                                             {"status"}}) {
    arguments.insert(arguments.begin(), "shard");
    arguments.insert(arguments.end(), {"--config", "config.xml"});
    const CommandResult result = workspace.sqlweave(arguments);
    EXPECT_EQ(result.status, 0) << arguments[1] << ": " << result.err;
    EXPECT_PRED_FORMAT2(IsSubstring, "regions.0", result.out) << arguments[1];
    EXPECT_PRED_FORMAT2(IsSubstring, "regions.1", result.out) << arguments[1];
  }
  EXPECT_EQ(databases[0].scalar("SELECT COUNT(*) FROM orders_1"), 1);
  EXPECT_EQ(databases[1].scalar("SELECT COUNT(*) FROM orders_1"), 1);
  EXPECT_EQ(databases[2].scalar("SELECT COUNT(*) FROM sqlite_master"), 1);
}

}  // namespace
}  // namespace sqlweave::testing
