#include <soci/soci.h>

#include <atomic>
#include <latch>
#include <thread>

#include "tests/session/context/bank.hpp"

namespace sqlweave::testing::bank {
namespace {

[[noreturn]] void lose(ErrorKind kind) { throw DatabaseError(kind, "lost the race"); }

class Retries : public BankTest {};
SQLWEAVE_ON_ALL_DATABASES(Retries);

TEST_P(Retries, HappenOnRequestAndStartAfresh) {
  Session db = factory.open_session();
  int runs = 0;
  const auto third_time = [&](Transaction& tx) {
    record(tx, 1, 10 + ++runs);
    if (runs < 3) {
      lose(runs == 1 ? ErrorKind::deadlock : ErrorKind::serialization_failure);
    }
    return runs;
  };
  EXPECT_THROW(db.transact(third_time), DatabaseError);
  EXPECT_EQ(std::exchange(runs, 0), 1);
  EXPECT_THROW(users.write(1, third_time, {.attempts = 2}), DatabaseError);
  EXPECT_EQ(std::exchange(runs, 0), 2);
  EXPECT_EQ(db.transact(third_time, {.attempts = 5}), 3);
  EXPECT_EQ(amounts_in(odd), Numbers{13});
  EXPECT_ERROR(UsageError, "at least 1", db.transact(third_time, {.attempts = 0}));
}

TEST_P(Retries, LeaveOtherErrorsSavepointsAndCommittedWorkAlone) {
  int runs = 0;
  const auto runs_of = [&](const auto& work) {
    runs = 0;
    EXPECT_THROW(users.write(1, [&](Transaction& tx) { ++runs, work(tx); }, {.attempts = 3}), DatabaseError);
    return runs;
  };
  EXPECT_EQ(runs_of([](Transaction& tx) { record(tx, 1, 10), record(tx, 1, 10); }), 1);
  EXPECT_EQ(runs_of([](Transaction& /*tx*/) { lose(ErrorKind::connection); }), 1);
  EXPECT_EQ(runs_of([](Transaction& tx) { record(tx, 1, 20), tx.commit(), lose(ErrorKind::deadlock); }), 1);

  int inner_runs = 0;
  const auto inner = [&](Transaction& /*tx*/) { ++inner_runs, lose(ErrorKind::deadlock); };
  EXPECT_EQ(runs_of([&](Transaction& /*tx*/) { users.write(3, inner, {.attempts = 10}); }), 3);
  EXPECT_EQ(inner_runs, 3);
}

TEST_P(Retries, NeverFollowACommitHoweverItWasMade) {
  const SessionFactory committing =
      builder_with(set()).mapper_text(mapper_xml(R"(<update id="commit">COMMIT</update>)")).build();
  const std::array<void (*)(Transaction&), 2> ways{[](Transaction& tx) { Transaction(std::move(tx)).commit(); },
                                                   [](Transaction& tx) { tx.update("test.commit"); }};
  std::int64_t runs = 0;
  for (const auto commit : ways) {
    const auto work = [&](Transaction& tx) { record(tx, 1, ++runs), commit(tx), lose(ErrorKind::deadlock); };
    EXPECT_THROW(committing.sharding_context("users").write(1, work, {.attempts = 3}), DatabaseError);
  }
  EXPECT_EQ(amounts_in(odd), (Numbers{1, 2}));
}

TEST_P(Retries, KeepTheIdThatWasMadeForTheFirstAttempt) {
  Movement movement{.user_id = 1};
  Numbers ids;
  const auto write = [&](Transaction& /*tx*/) {
    if (ids.push_back(movement.id); ids.size() == 1) {
      lose(ErrorKind::deadlock);
    }
  };
  users.write(movement, write, {.attempts = 2, .overrides = {.id_property = "id"}});
  EXPECT_NE(movement.id, 0);
  EXPECT_EQ(ids, Numbers(2, movement.id));
}

class ServerRetries : public BankTest {
 protected:
  /// Two transactions each credit one account, wait for each other, and credit the other's.
  void deadlock(const std::function<void(Transaction&, std::int64_t user)>& credit) {
    odd.run("INSERT INTO account VALUES (1, 0), (3, 0)");
    std::latch both_hold_one(2);
    std::atomic<int> runs = 0;
    const auto cross = [&](std::int64_t first, std::int64_t second) {
      bool waited = false;
      const auto work = [&](Transaction& tx) {
        ++runs;
        credit(tx, first);
        if (!std::exchange(waited, true)) {
          both_hold_one.arrive_and_wait();
        }
        credit(tx, second);
      };
      EXPECT_NO_THROW(users.write(first, work, {.attempts = 10}));
    };
    std::thread rival(cross, 3, 1);
    cross(1, 3);
    rival.join();
    EXPECT_GT(runs, 2);
    EXPECT_EQ(odd.scalar("SELECT COUNT(*) FROM account WHERE balance = 2"), 2);
  }
};
SQLWEAVE_ON_SERVERS(ServerRetries);

TEST_P(ServerRetries, GetPastARealDeadlock) {
  deadlock([](Transaction& tx, std::int64_t user) { tx.update("bank.credit", Movement{0, user, 1}); });
}

TEST_P(ServerRetries, GetPastADeadlockInHandWrittenSql) {
  deadlock([](Transaction& tx, long long user) {
    tx.soci_session() << "UPDATE account SET balance = balance + 1 WHERE user_id = :id", soci::use(user);
  });
}

TEST_P(ServerRetries, NeverRepeatACommitWhoseOutcomeIsUnknown) {
  int runs = 0;
  const auto work = [&](Transaction& tx) {
    ++runs;
    record(tx, 1, 10);
    odd.cut_connections();
  };
  EXPECT_THROW(users.write(1, work, {.attempts = 5}), CommitInDoubt);
  EXPECT_THROW(factory.open_session().transact(work, {.attempts = 5}), CommitInDoubt);
  EXPECT_EQ(runs, 2);
}

TEST_P(ServerRetries, NeverFollowAnUnknownCommitThatTheCallbackHasCaught) {
  int runs = 0;
  const auto work = [&](Transaction& tx) {
    ++runs;
    record(tx, 1, 10);
    odd.cut_connections();
    EXPECT_THROW(tx.commit(), CommitInDoubt);
    lose(ErrorKind::lock_timeout);  // While it looks for its row.
  };
  EXPECT_THROW(users.write(1, work, {.attempts = 2}), DatabaseError);
  EXPECT_EQ(runs, 1);
}

class MysqlRetries : public BankTest {};
SQLWEAVE_ON_DATABASES(MysqlRetries, Dialect::mysql);

TEST_P(MysqlRetries, NeverRepeatWhatDdlHasCommittedEvenByFailing) {
  // Oracle's MySQL has no SET STATEMENT, and waits for at least a second.
  const std::string blocked =
      odd.is_oracle_mysql() ? "TRUNCATE account" : "SET STATEMENT lock_wait_timeout = 0 FOR TRUNCATE account";
  DataSourceSetOptions impatient = set();
  impatient.shards[1].primary.url += "&sessionVariables=lock_wait_timeout=1";
  const ShardingContext context = builder_with(impatient)
                                      .mapper_text(mapper_xml("<update id='empty'>" + blocked + "</update>"))
                                      .build()
                                      .sharding_context("users");
  std::int64_t runs = 0;
  const auto after_a_write = [&](const auto& ddl) {
    context.write(1, [&](Transaction& tx) { record(tx, 1, ++runs), ddl(tx); }, {.attempts = 3});
  };
  EXPECT_THROW(after_a_write([](Transaction& tx) { tx.update("test.empty"), lose(ErrorKind::deadlock); }),
               DatabaseError);
  odd.run("BEGIN");
  odd.run("SELECT * FROM account");
  EXPECT_THROW(after_a_write([](Transaction& tx) { tx.update("test.empty"); }), DatabaseError);
  EXPECT_THROW(after_a_write([&](Transaction& tx) { tx.soci_session() << blocked; }), soci::soci_error);
  odd.run("ROLLBACK");
  EXPECT_EQ(amounts_in(odd), (Numbers{1, 2, 3}));
}

class PostgresqlRetries : public BankTest {};
SQLWEAVE_ON_DATABASES(PostgresqlRetries, Dialect::postgresql);

TEST_P(PostgresqlRetries, GetPastARealSerializationFailure) {
  odd.run("INSERT INTO account VALUES (1, 0)");
  Numbers seen;
  const auto work = [&](Transaction& tx) {
    seen.push_back(tx.select_one<std::int64_t>("bank.balance", 1).value_or(-1));
    if (seen.size() == 1) {
      odd.run("UPDATE account SET balance = 5");
    }
    tx.update("bank.credit", Movement{0, 1, 1});
  };
  users.write(1, work, {.isolation = Isolation::repeatable_read, .attempts = 2});
  EXPECT_EQ(seen, (Numbers{0, 5}));
  EXPECT_EQ(odd.scalar("SELECT balance FROM account"), 6);
}

}  // namespace
}  // namespace sqlweave::testing::bank
