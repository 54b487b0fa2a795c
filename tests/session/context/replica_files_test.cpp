#include <filesystem>
#include <sqlweave/session/shard_admin.hpp>

#include "tests/session/context/bank.hpp"
#include "tests/support/temp_folder.hpp"

// A copy of a SQLite file stands in for a replica that lags by exactly as much as a test wants.
namespace sqlweave::testing::bank {
namespace {

class ReplicaFiles : public ::testing::Test {
 protected:
  ReplicaFiles() { create_tables(primary); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder.path() / name; }

  void copy_to(const std::string& name) {
    std::filesystem::remove(path(name));
    primary.run("VACUUM INTO ?", {path(name)});
  }

  /// No connection stays open, so each read sees the file that is there now.
  [[nodiscard]] DataSourceSetOptions set(const std::vector<std::string>& replicas) const {
    DataSourceSetOptions options{.id = "users",
                                 .key = "userId",
                                 .namespaces = {"bank"},
                                 .replica_retry = {},
                                 .shards = {{.primary = {.url = primary.url()}}}};
    for (const std::string& name : replicas) {
      options.shards[0].replicas.push_back({.name = name, .url = "sqlite:" + path(name), .pool = {.max_idle = 0}});
    }
    return options;
  }

  TestDatabase primary{Dialect::sqlite};
  TempFolder folder;
};

TEST_F(ReplicaFiles, ServeReadScopesAndStatementsThatOptIn) {
  const SessionFactory factory = builder_with(set({"a"})).build();
  const ShardingContext users = factory.sharding_context("users");
  record(users, 1, 10);
  copy_to("a");
  record(users, 1, 20);
  std::vector<std::string> sources;
  const Subscription watch =
      factory.events().on_statement([&](const StatementEvent& event) { sources.emplace_back(event.data_source); });

  Session db = factory.open_session();
  EXPECT_EQ(users.read(1, count), 1);
  EXPECT_EQ(users.read(1, count, {.primary = true}), 2);
  EXPECT_EQ(sum(db, 1, {.replica = true}), 10);
  EXPECT_EQ(sum(db, 1), 30);
  EXPECT_EQ(sources, (std::vector<std::string>{"a", "users.0", "a", "users.0"}));
  EXPECT_EQ(users.map_reduce(count), 1);
  EXPECT_EQ(users.map_reduce(count, {.primary = true}), 2);

  for (const std::int64_t amount : db.cursor<std::int64_t>("bank.amounts", {{"userId", 1}}, {.replica = true})) {
    EXPECT_EQ(amount, 10);
  }
  const CallOptions first_page{.replica = true, .page = Page{.limit = 1}};
  EXPECT_EQ(db.select_page<std::int64_t>("bank.amounts", {{"userId", 1}}, first_page).total, 1);
  EXPECT_ERROR(Refusal, "cannot run on a replica", db.insert("bank.open", 1, {.replica = true}));
  EXPECT_ERROR(Refusal, "no-routing-key", db.run("bank.count", {}, {.replica = true}));
  EXPECT_EQ(db.transact([](Transaction& tx) { return sum(tx, 1, {.replica = true}); }), 30);
  users.read(1, [&](ReadTransaction& /*tx*/) {
    EXPECT_EQ(users.read(1, source_of), "a");
    EXPECT_ERROR(Refusal, "asks for the primary", users.read(1, count, {.primary = true}));
  });
}

TEST_F(ReplicaFiles, TakeTurnsAndOneThatIsMissingIsPassedOverUntilItReturns) {
  const CapturedLog log(LogLevel::info);
  const ShardingContext users = builder_with(set({"a", "b"})).logger(log.logger()).build().sharding_context("users");
  const auto two_reads = [&] {
    const std::string first = users.read(1, source_of);
    return first + " " + users.read(1, source_of);
  };
  EXPECT_EQ(two_reads(), "users.0 users.0");
  copy_to("b");
  EXPECT_EQ(two_reads(), "b b");
  copy_to("a");
  EXPECT_EQ(two_reads(), "a b");
  const std::size_t warning = log.text().find("the replica a is passed over");
  EXPECT_NE(warning, std::string::npos);
  EXPECT_EQ(log.text().rfind("the replica a is passed over"), warning);
  EXPECT_NE(log.text().find("the replica a answers again"), std::string::npos);
}

TEST_F(ReplicaFiles, OneThatFailedIsLeftAloneForAWhile) {
  DataSourceSetOptions options = set({"a"});
  options.replica_retry = std::chrono::hours{1};
  const ShardingContext users = builder_with(options).build().sharding_context("users");
  EXPECT_EQ(users.read(1, source_of), "users.0");
  copy_to("a");
  EXPECT_EQ(users.read(1, source_of), "users.0");
}

TEST_F(ReplicaFiles, AreReadWithTheirOwnPolicyEvenIfTheyGoBackInTime) {
  const SessionFactory factory = builder_with(set({"a"})).plugin("TableSharding", table_sharding(4)).build();
  const ShardingContext users = factory.sharding_context("users");
  const ShardAdmin admin(factory);
  const auto read = [&] { return users.read(1, [](ReadTransaction& tx) { return sum(tx, 1) + count(tx); }); };
  copy_to("a");
  admin.init();
  EXPECT_ERROR(ConfigError, "the replica a may not have caught up", read());
  record(users, 1, 10);
  copy_to("a");
  copy_to("backup");

  admin.migrate("movement");
  admin.set_policy("movement", Policy::singleWriteAndReadNew, {.yes = true});
  record(users, 1, 20);
  EXPECT_EQ(read(), 11);
  copy_to("a");
  EXPECT_EQ(read(), 32);
  EXPECT_EQ(read(), 32);
  std::filesystem::rename(path("backup"), path("a"));
  EXPECT_EQ(read(), 11);
  Session db = factory.open_session();
  EXPECT_EQ(sum(db, 1, {.replica = true}), 10);
}

TEST_F(ReplicaFiles, MustBeOfTheirPrimarysProduct) {
  DataSourceSetOptions options = set({});
  options.shards[0].replicas.push_back({.url = "jdbc:postgresql://127.0.0.1:1/shop"});
  EXPECT_ERROR(ConfigError, "the replica users.0.replica.0 is postgresql", builder_with(options).build());
}

}  // namespace
}  // namespace sqlweave::testing::bank
