#include <atomic>
#include <set>
#include <sqlweave/session/id_generator.hpp>
#include <sqlweave/session/typed_mapper.hpp>
#include <stdexcept>
#include <thread>

#include "tests/session/context/bank.hpp"
#include "tests/support/temp_folder.hpp"

namespace sqlweave::testing::bank {
namespace {

struct Order {
  Movement user;
};
SQLWEAVE_FIELDS(Order, user)

struct BankMapper {
  Command<WriteResult(Movement&)> record;
  Query<std::int64_t(std::int64_t), "userId"> sum;
};
SQLWEAVE_MAPPER(BankMapper, "bank", record, sum)

class Counter final : public IdGenerator {
 public:
  explicit Counter(std::int64_t first) : next_(first) {}
  Value next() override { return next_++; }

 private:
  std::atomic<std::int64_t> next_;
};

void nothing(Scope& /*scope*/) {}

class Scopes : public BankTest {};
SQLWEAVE_ON_ALL_DATABASES(Scopes);

TEST_P(Scopes, TheKeyChoosesOneDatabaseForEveryStatement) {
  const std::int64_t seen = users.write(3, [](Transaction& tx) {
    tx.insert("bank.record", Movement{1, 3, 10});
    tx.insert("free.record", Movement{2, 4, 20});
    EXPECT_EQ(tx.select_one<std::int64_t>("bank.amount", 2), 20);  // 2 is an id, not an even user.
    return count(tx);
  });
  record(users, 2, 30);
  EXPECT_EQ(seen, 2);
  EXPECT_EQ(amounts_in(odd), (Numbers{10, 20}));
  EXPECT_EQ(amounts_in(even), Numbers{30});
  EXPECT_EQ(users.read(Movement{.user_id = 8}, count), 1);
  EXPECT_EQ(users.read({{"userId", "7"}}, source_of), "users.1");
  EXPECT_EQ(users.read(Numbers{1, 3}, source_of), "users.1");
}

TEST_P(Scopes, CommitOnlyIfTheCallbackReturnsWithoutEndingThem) {
  const auto fail = [](Transaction& tx) {
    record(tx, 1, 10);
    throw std::runtime_error("changed my mind");
  };
  EXPECT_ERROR(std::runtime_error, "changed my mind", users.write(1, fail));
  users.write(1, [](Transaction& tx) { record(tx, 1, 20), tx.rollback(); });
  users.write(1, [](Transaction& tx) { record(tx, 1, 30), tx.commit(); });
  EXPECT_EQ(amounts_in(odd), Numbers{30});
}

TEST_P(Scopes, TypedMappersWorkInBothKindsAndAReadRefusesWrites) {
  Movement movement{1, 5, 10};
  users.write(movement, [&](Transaction& tx) { tx.mapper<BankMapper>().record(movement); });
  const BankMapper escaped = users.read(5, [&](ReadTransaction& tx) {
    EXPECT_EQ(tx.mapper<BankMapper>().sum(5), 10);
    EXPECT_ERROR(Refusal, "read-only", tx.mapper<BankMapper>().record(movement));
    EXPECT_ERROR(Refusal, "read-only", tx.begin().insert("free.open", 5));
    return tx.mapper<BankMapper>();
  });
  EXPECT_ERROR(UsageError, "the transaction has ended", escaped.sum(5));
}

TEST_P(Scopes, AStatementForAnotherDatabaseIsRefused) {
  users.write(1, [&](Transaction& tx) {
    // Before the first statement too, when the database has not heard of the transaction.
    EXPECT_ERROR(Refusal, "belongs on users.0, but its transaction is on users.1", record(tx, 2, 10));
    record(tx, 1, 20);
    EXPECT_ERROR(Refusal, "pinned-source", sum(tx, 2));
    EXPECT_ERROR(Refusal, "pinned-source", tx.run("free.count", {}, {.data_source = "users.0"}));
    EXPECT_ERROR(Refusal, "several-sources", tx.batch("bank.record", std::vector<Movement>{{3, 1, 3}, {4, 2, 4}}));
  });
  EXPECT_ERROR(Refusal, "pinned-source", users.read(1, [](ReadTransaction& tx) { return sum(tx, 2); }));
  EXPECT_EQ(amounts_in(even), Numbers{});
  EXPECT_EQ(amounts_in(odd), Numbers{20});
}

TEST_P(Scopes, NothingInsideACallbackCommitsASecondTime) {
  Session other = factory.open_session();
  const auto transfer = [&](Transaction& tx) {
    record(tx, 1, 10);
    EXPECT_ERROR(Refusal, "pinned-source", users.read(2, count));
    EXPECT_ERROR(Refusal, "map_reduce reads every shard", users.map_reduce(count));
    EXPECT_ERROR(Refusal, "second-commit", record(other, 2, 20));
    EXPECT_ERROR(Refusal, "second-commit", other.transact([](Transaction& own) { record(own, 2, 20); }));
    EXPECT_EQ(sum(other, 2), 0);
    record(factory.sharding_context("users"), 2, 30);
  };
  EXPECT_ERROR(Refusal, "belongs on users.0, but it is inside a transaction on users.1", users.write(1, transfer));
  {
    Transaction plain = other.begin();
    record(plain, 1, 40);
    EXPECT_ERROR(Refusal, "second-commit", record(users, 2, 50));
  }
  EXPECT_EQ(users.map_reduce(count), 0);
}

TEST_P(Scopes, OtherThreadsAndSlotsAreNotInsideTheCallback) {
  bool audited = false;
  const Subscription audit = factory.events().on_statement([&](const StatementEvent& /*event*/) {
    if (!std::exchange(audited, true)) {
      factory.open_session().insert("bank.record", Movement{20, 2, 20});
    }
  });
  users.write(1, [&](Transaction& tx) {
    record(tx, 1, 10);
    std::thread([&] { record(users, 2, 30); }).join();
    tx.commit();
    record(users, 2, 40);
  });
  EXPECT_EQ(amounts_in(even), (Numbers{20, 30, 40}));
}

TEST_P(Scopes, AScopeOnTheSameDatabaseBecomesASavepoint) {
  const auto fail = [](Transaction& tx) { record(tx, 5, 30), record(tx, 5, 30); };
  users.write(1, [&](Transaction& tx) {
    record(users, 3, 20);
    EXPECT_THROW(users.write(5, fail), DatabaseError);
    EXPECT_EQ(users.read(3, count), 1);
    EXPECT_ERROR(Refusal, "inside a read scope", users.read(1, [&](ReadTransaction&) { record(users, 1, 40); }));
    record(tx, 1, 10);
    EXPECT_EQ(amounts_in(odd), Numbers{});
  });
  users.write(1, [&](Transaction& tx) { record(users, 3, 50), tx.rollback(); });
  EXPECT_EQ(amounts_in(odd), (Numbers{10, 20}));
}

TEST_P(Scopes, ASnowflakeIdIsMadeFirstAndMayBeTheKey) {
  const ShardingContext by_id = users.with({.key = "id", .id_property = "id"});
  std::set<std::int64_t> ids;
  for (int index = 0; index < 40; ++index) {
    Movement movement{.amount = index};
    by_id.write(movement, [&](Transaction& tx) { tx.insert("free.record", movement); });
    TestDatabase& home = movement.id % 2 == 0 ? even : odd;
    EXPECT_EQ(home.scalar("SELECT amount FROM movement WHERE id = ?", {movement.id}), index);
    ids.insert(movement.id);
  }
  EXPECT_EQ(ids.size(), 40);
  EXPECT_GT(by_id.next_id().as<std::int64_t>(), *ids.rbegin());
}

TEST_P(Scopes, TheFirstIdCanBeMadeInsideATransactionOnTheShardThatLeasesIt) {
  Movement movement{.user_id = 2, .amount = 20};
  users.write(2, [&](Transaction& tx) {
    record(tx, 2, 10);
    users.write(movement, [&](Transaction& inner) { inner.insert("bank.record", movement); },
                {.overrides = {.id_property = "id"}});
  });
  EXPECT_EQ(even.scalar("SELECT id FROM movement WHERE amount = 20"), movement.id);
}

TEST_P(Scopes, ASelectKeyIsRoutedWithAStatementThatIsNamedByItsId) {
  DataSourceSetOptions options = set();
  options.namespaces = {"test.add"};
  const SessionFactory routed = builder_with(options)
                                    .mapper_text(mapper_xml(R"(<insert id="add">
    <selectKey keyProperty="id" resultType="long" order="BEFORE">SELECT COUNT(*) + 7 FROM movement</selectKey>
    INSERT INTO movement VALUES (#{id}, #{userId}, #{id})</insert>)"))
                                    .build();
  routed.open_session().insert("test.add", Movement{.user_id = 1});
  EXPECT_EQ(amounts_in(odd), Numbers{7});
}

TEST_P(Scopes, TagsMarkEachStatement) {
  const SessionFactory marked = builder_with(set()).plugin("SqlMarking").build();
  const ShardingContext context = marked.sharding_context("users");
  const auto sql = [](Scope& tx) { return tx.explain("bank.count").statements.at(0).text->text(); };
  context.write(1,
                [&](Transaction& tx) {
                  EXPECT_NE(context.read(1, sql, {.tags = {{"trace", "inner"}}}).find("inner"), std::string::npos);
                  EXPECT_NE(sql(tx).find("outer"), std::string::npos);
                },
                {.tags = {{"trace", "outer"}}});
}

/// Sets of databases in memory, for what needs no table.
class Declarations : public ::testing::Test {
 protected:
  SessionFactoryBuilder builder(const std::string& attributes) {
    const std::string shards = R"(<shard url="jdbc:sqlite::memory:"/><shard url="jdbc:sqlite::memory:"/>)";
    SessionFactoryBuilder made;
    made.configuration_file(folder.write("config.xml", R"(<configuration><dataSourceSets>
      <dataSourceSet id="users" )" + attributes + ">" + shards +
                                                           R"(</dataSourceSet>
      <dataSourceSet id="depots" key="depot" strategy="lookup">
        <shard url="jdbc:sqlite::memory:" keys="WH1"/><shard url="jdbc:sqlite::memory:" keys="WH2, 4"/>
      </dataSourceSet></dataSourceSets></configuration>)"));
    made.logger(silent_logger()).id_generator("counter", std::make_shared<Counter>(101));
    made.strategy("threshold", [](const RoutingRule& rule) -> ShardStrategy {
      const auto found = rule.properties.find("limit");
      const std::int64_t limit = found == rule.properties.end() ? 10 : std::stoll(found->second);
      return [limit](const ValueView& key) { return static_cast<std::size_t>(convert<std::int64_t>(key) / limit); };
    });
    return made;
  }

  ShardingContext users(const std::string& attributes) { return builder(attributes).build().sharding_context("users"); }

  TempFolder folder;
};

TEST_F(Declarations, TheKeyIsAnExpressionOverTheArgument) {
  const ShardingContext nested = users(R"(key="user.userId")");
  EXPECT_EQ(nested.shard_of(Order{{.user_id = 3}}), 1);
  EXPECT_EQ(nested.shard_of({{"user", Movement{.user_id = 4}}}), 0);
  EXPECT_EQ(nested.shard_of(3), 1);
  EXPECT_EQ(nested.data_source(1), "users.1");
  EXPECT_ERROR(Refusal, "no-routing-key", nested.write(Movement{}, nothing));
  EXPECT_ERROR(Refusal, "which is null", nested.read({}, nothing));
  EXPECT_ERROR(Refusal, "which is blank", nested.read(" ", nothing));
  EXPECT_ERROR(Refusal, "an empty list", nested.read(Numbers{}, nothing));
  EXPECT_ERROR(Refusal, "several-sources", nested.read(Numbers{1, 2}, nothing));

  const ShardingContext computed = users(R"(key="userId / 100")");
  EXPECT_EQ(computed.shard_of(102), 1);
  EXPECT_EQ(computed.shard_of(Movement{.user_id = 102}), 1);
  EXPECT_ERROR(Refusal, "declares no key", users("").shard_of(Movement{}));
}

TEST_F(Declarations, ACustomStrategyServesScopesAndStatementsAlike) {
  const SessionFactory factory = builder(R"(key="userId" strategy="threshold" limit="50" namespaces="shop")")
                                     .mapper_text(mapper_xml(R"(<select id="one">SELECT #{userId}</select>)", "shop"))
                                     .build();
  EXPECT_EQ(factory.sharding_context("users").read(60, source_of), "users.1");
  EXPECT_EQ(factory.open_session().explain("shop.one", 60).data_source, "users.1");
  EXPECT_ERROR(Refusal, "it has shards 0 to 1", factory.sharding_context("users").read(100, nothing));
}

TEST_F(Declarations, ACallMayOverrideEachPart) {
  const ShardingContext context = users(R"(key="userId" idProperty="id" idGenerator="counter")");
  const auto write = [&](Movement movement, const ContextOverrides& overrides) {
    const std::string source = context.write(movement, source_of, {.overrides = overrides});
    return source + " " + to_string(Value(movement));
  };
  EXPECT_EQ(write({.user_id = 12}, {}), "users.0 {id=101, user_id=12, amount=0}");
  EXPECT_EQ(write({.user_id = 12, .amount = 1}, {.key = "amount"}), "users.1 {id=102, user_id=12, amount=1}");
  EXPECT_EQ(write({.user_id = 12}, {.strategy = "threshold", .id_property = ""}),
            "users.1 {id=0, user_id=12, amount=0}");
  EXPECT_EQ(write({}, {.id_property = "userId", .id_generator = std::make_shared<Counter>(7)}),
            "users.1 {id=0, user_id=7, amount=0}");
  EXPECT_EQ(write({.amount = 4}, {.set = "depots", .key = "amount"}), "depots.1 {id=0, user_id=0, amount=4}");
  EXPECT_EQ(context.read(4, source_of, {.overrides = {.set = "depots", .strategy = "modulo"}}), "depots.0");
  EXPECT_ERROR(ConfigError, "did you mean 'depots'", context.with({.set = "depot"}));
  EXPECT_ERROR(ConfigError, "is none of", context.with({.strategy = "random"}));
}

TEST_F(Declarations, OnlyAnUnsetIdIsFilled) {
  const ShardingContext context = users(R"(key="userId" idProperty="id" idGenerator="counter")");
  std::vector<Movement> movements{{.user_id = 2}, {.id = 5, .user_id = 4}, {.user_id = 6}};
  context.write(movements, nothing);
  EXPECT_EQ(movements, (std::vector<Movement>{{101, 2}, {5, 4}, {102, 6}}));

  Value map{{"userId", 1}};
  context.write(map, nothing);
  EXPECT_EQ(map["id"], Value(103));
  Order order;
  context.write({{"order", order}, {"userId", 1}}, nothing, {.overrides = {.id_property = "order.user.id"}});
  EXPECT_EQ(order.user.id, 104);

  context.write(7, nothing);
  context.write({{"userId", 7}}, nothing);
  context.write(Movement{.id = 9}, nothing);
  Movement unwritten;
  context.read(unwritten, nothing);
  EXPECT_EQ(context.next_id(), Value(105));
  EXPECT_ERROR(UsageError, "id property id: it is unset, and the argument is const",
               context.write(Movement{}, nothing));
  EXPECT_ERROR(MappingError, "id property id", context.write(order, nothing));
}

TEST_F(Declarations, MistakesAreReportedAtTheStart) {
  EXPECT_ERROR(ConfigError, "data source set users: the strategy 'random'", users(R"(strategy="random")"));
  EXPECT_ERROR(ConfigError, "did you mean 'counter'", users(R"(idGenerator="countr")"));
  EXPECT_ERROR(ConfigError, "from 0 to 1023", users(R"(workerId="1024")"));
  EXPECT_ERROR(ConfigError, "replicaRetryMillis", users(R"(replicaRetryMillis="soon")"));
  EXPECT_ERROR(ConfigError, "data source set users", users(R"(key="user.")"));
  EXPECT_ERROR(ConfigError, "there is no data source set 'orders'", builder("").build().sharding_context("orders"));
  const Problems problems = builder(R"(idproperty="id")").check();
  ASSERT_EQ(problems.size(), 1);
  EXPECT_NE(problems[0].message.find("did you mean 'idProperty'"), std::string::npos) << problems[0].message;
  EXPECT_EQ(users(R"(workerId=" 5 ")").next_id().as<std::int64_t>() >> 12 & 1023, 5);
}

}  // namespace
}  // namespace sqlweave::testing::bank
