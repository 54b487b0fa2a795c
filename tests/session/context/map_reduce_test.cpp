#include <atomic>
#include <barrier>
#include <limits>
#include <map>
#include <mutex>
#include <set>
#include <sqlweave/session/shard_admin.hpp>
#include <thread>

#include "tests/session/context/bank.hpp"

namespace sqlweave::testing::bank {
namespace {

template <class T>
T combined(std::vector<T> parts) {
  return Combine{}(std::move(parts));
}

TEST(Reducers, AddConcatenateAndMerge) {
  using Counts = std::map<std::string, int>;
  EXPECT_EQ(combined<int>({1, 2, 4}), 7);
  EXPECT_EQ(combined<double>({0.5, 0.25}), 0.75);
  EXPECT_EQ(combined<Decimal>({Decimal("0.10"), Decimal("9007199254740993.2")}).to_string(), "9007199254740993.30");
  EXPECT_EQ(combined<std::optional<int>>({std::nullopt, 2, std::nullopt, 3}), 5);
  EXPECT_EQ(combined<std::optional<int>>({std::nullopt, std::nullopt}), std::nullopt);
  EXPECT_EQ(combined<Numbers>({{3, 1}, {}, {2}}), (Numbers{3, 1, 2}));
  EXPECT_EQ(combined<Counts>({{{"a", 1}}, {{"b", 2}}}), (Counts{{"a", 1}, {"b", 2}}));
  EXPECT_EQ(combined<std::set<int>>({{1, 2}, {2, 3}}), (std::set<int>{1, 2, 3}));
  EXPECT_EQ(combined<Value>({Value(), 2, Decimal("0.5"), Value()}), Value(Decimal("2.5")));
  EXPECT_EQ(combined<Value>({Numbers{1}, Numbers{2}}), Value(Numbers{1, 2}));
  EXPECT_EQ(combined<Value>({Counts{{"a", 1}}, Counts{{"b", 2}}}), (Value{{"a", 1}, {"b", 2}}));
}

TEST(Reducers, RefuseWhatHasNoRightTotal) {
  using Counts = std::map<std::string, int>;
  EXPECT_ERROR(MappingError, "the same key", combined<Counts>({{{"a", 1}}, {{"b", 1}}, {{"a", 1}}}));
  EXPECT_ERROR(MappingError, "the same key", combined<Value>({Counts{{"a", 1}}, Counts{{"a", 2}}}));
  EXPECT_ERROR(MappingError, "does not fit", combined<int>({std::numeric_limits<int>::max(), 1}));
  EXPECT_ERROR(MappingError, "text and text have no total", combined<Value>({"a", "b"}));
}

TEST(Reducers, TopNKeepsTheFirstOfAllShardsAndBreaksTiesByShard) {
  const auto larger = [](const Movement& left, const Movement& right) { return left.amount > right.amount; };
  const std::vector<std::vector<Movement>> parts{{{1, 0, 9}, {2, 0, 5}}, {}, {{3, 1, 9}, {4, 1, 7}}};
  EXPECT_EQ(top_n(3, larger)(parts), (std::vector<Movement>{{1, 0, 9}, {3, 1, 9}, {4, 1, 7}}));
  EXPECT_EQ(top_n(10, larger)(parts).size(), 4);
  EXPECT_EQ(top_n(0, larger)(parts).size(), 0);
}

TEST(MapReduceThreads, AreAsManyAsTheBoundAllows) {
  DataSourceSetOptions set{.id = "users",
                           .shards = std::vector<ShardOptions>(6, {.primary = {.url = "sqlite::memory:"}})};
  const ShardingContext users = builder_with(set).build().sharding_context("users");
  for (const std::size_t bound : {1U, 3U, 6U}) {
    // It lets none go on until that many are at work.
    std::barrier together(static_cast<std::ptrdiff_t>(bound));
    const auto thread = [&](ReadTransaction& /*tx*/) {
      together.arrive_and_wait();
      return std::set{std::this_thread::get_id()};
    };
    EXPECT_EQ(users.map_reduce(thread, {.max_parallel = bound}).size(), bound);
  }
  EXPECT_ERROR(UsageError, "at least 1", users.map_reduce(count, {.max_parallel = 0}));
}

class MapReduce : public BankTest {
 protected:
  MapReduce() {
    for (std::int64_t user = 1; user <= 5; ++user) {
      record(users, user, 10 * user);
    }
  }
};
SQLWEAVE_ON_ALL_DATABASES(MapReduce);

TEST_P(MapReduce, ReadsEveryShardAndReducesInTheirOrder) {
  EXPECT_EQ(users.map_reduce(count), 5);
  EXPECT_EQ(users.map_reduce([](ReadTransaction& tx) { return tx.select_list<std::int64_t>("bank.amounts"); }),
            (Numbers{20, 40, 10, 30, 50}));
  const auto joined = [](const std::vector<std::string>& names) { return names.at(0) + "+" + names.at(1); };
  EXPECT_EQ(users.map_reduce(source_of, joined), "users.0+users.1");
  EXPECT_EQ(users.map_reduce([](ReadTransaction& tx) { return tx.select_list<Movement>("bank.largest", 2); },
                             top_n(2, [](const Movement& a, const Movement& b) { return a.amount > b.amount; })),
            (std::vector<Movement>{{50, 5, 50}, {40, 4, 40}}));
}

TEST_P(MapReduce, FailsAsAWholeAndNamesTheShard) {
  EXPECT_ERROR(ShardFailure, "read-only", users.map_reduce([](Scope& tx) { return tx.insert("free.open", 1).count; }));
  odd.run("DROP TABLE movement");
  try {
    ADD_FAILURE() << "a partial total: " << users.map_reduce(count);
  } catch (const ShardFailure& failure) {
    EXPECT_TRUE(std::string_view(failure.what()).starts_with("map_reduce failed on users.1: bank.xml:"))
        << failure.what();
    ASSERT_EQ(failure.causes().size(), 1);
    EXPECT_EQ(failure.causes()[0].data_source, "users.1");
    EXPECT_THROW(std::rethrow_exception(failure.causes()[0].error), DatabaseError);
  }
}

TEST_P(MapReduce, ComposesWithTableShardingWhoseOperationsCoverEveryDatabase) {
  const SessionFactory sharded = builder_with(set()).plugin("TableSharding", table_sharding(4)).build();
  const ShardingContext context = sharded.sharding_context("users");
  const ShardAdmin admin(sharded);
  EXPECT_EQ(admin.init().size(), 2);
  EXPECT_EQ(admin.migrate("movement").size(), 2);
  record(context, 6, 60);
  const std::vector<VerifyReport> verified = admin.verify("movement");
  ASSERT_EQ(verified.size(), 2);
  for (const VerifyReport& report : verified) {
    EXPECT_TRUE(report.clean() && report.rows == 3) << report.data_source;
  }
  EXPECT_EQ(admin.set_policy("movement", Policy::singleWriteAndReadNew, {.yes = true}).size(), 2);
  record(context, 7, 70);
  EXPECT_EQ(amounts_in(odd), (Numbers{10, 30, 50}));
  EXPECT_EQ(context.read(7, [](ReadTransaction& tx) { return sum(tx, 7); }), 70);
  EXPECT_EQ(context.map_reduce(count), 7);
}

TEST_P(MapReduce, NeverCountsOneDatabaseAsTwoShards) {
  DataSourceSetOptions twice = set();
  twice.shards[1].primary.url = even.url();
  EXPECT_ERROR(ConfigError, "shards 0 and 1 name the same database", builder_with(twice).build());
  DataSourceSetOptions crossed = set();
  crossed.shards[0].replicas.push_back({.url = odd.url()});
  EXPECT_ERROR(ConfigError, "shards 0 and 1 name the same database", builder_with(crossed).build());
}

class ShardedSet : public BankTest {
 protected:
  [[nodiscard]] SessionFactoryBuilder builder() const {
    return std::move(builder_with(set()).plugin("TableSharding", table_sharding(4)));
  }
};
SQLWEAVE_ON_ALL_DATABASES(ShardedSet);

TEST_P(ShardedSet, NoOperationBeginsWhileAPrimaryLacksTheTable) {
  const ShardAdmin admin(builder().build());
  const std::string complaint = "users.1 has no table 'movement', although users.0";
  odd.run("DROP TABLE movement");
  EXPECT_ERROR(ConfigError, complaint, admin.init());
  EXPECT_THROW(even.run("SELECT * FROM movement_0"), DatabaseError);

  odd.run(table_definitions[1]);
  admin.init();
  odd.run("ALTER TABLE movement RENAME TO mislaid");
  EXPECT_ERROR(ConfigError, complaint, admin.status());
  EXPECT_ERROR(ConfigError, complaint, admin.migrate("movement"));
  EXPECT_ERROR(ConfigError, complaint, admin.set_policy("movement", Policy::doubleWriteAndReadOld));
  EXPECT_ERROR(ConfigError, complaint, admin.alter("movement", "ADD COLUMN note VARCHAR(10)"));
  EXPECT_THROW(even.run("SELECT note FROM movement"), DatabaseError);
}

TEST_P(ShardedSet, ADatabaseThatIsAlsoTheEnvironmentsIsVisitedOnce) {
  const ShardAdmin admin(builder().url(even.url()).build());
  EXPECT_EQ(admin.init().size(), 2);
  admin.alter("movement", "ADD COLUMN note VARCHAR(10)");
  EXPECT_EQ(odd.scalar("SELECT COUNT(note) FROM movement_0"), 0);
}

// The key's shard would stay cached, although the record of it had been rolled back.
TEST_P(ShardedSet, SqlCannotUndoATransactionBehindTableShardingsBack) {
  const SessionFactory sharded = builder()
                                     .mapper_text(mapper_xml(R"(<update id="mark">SAVEPOINT mine</update>
                                                                <update id="undo">ROLLBACK TO mine</update>)"))
                                     .build();
  const ShardAdmin admin(sharded);
  admin.init();
  admin.migrate("movement");
  const ShardingContext context = sharded.sharding_context("users");
  context.write(1, [](Transaction& tx) { tx.update("test.mark"), tx.insert("bank.open", 1), tx.update("test.undo"); });
  EXPECT_EQ(odd.scalar("SELECT COUNT(*) FROM account"), 0);
  const auto undo = [](Transaction& tx) { tx.update("test.mark"), record(tx, 1, 10), tx.update("test.undo"); };
  EXPECT_ERROR(UsageError, "use begin(), commit() or rollback()", context.write(1, undo));
}

}  // namespace
}  // namespace sqlweave::testing::bank
