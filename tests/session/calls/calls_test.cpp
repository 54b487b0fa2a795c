#include <pthread.h>

#include <atomic>
#include <thread>

#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {
namespace {

using namespace std::chrono_literals;

class Calls : public ItemTest {};
SQLWEAVE_ON_ALL_DATABASES(Calls);

class ServerCalls : public ItemTest {};
SQLWEAVE_ON_SERVERS(ServerCalls);

Texts skus_of(const std::vector<Item>& items) {
  Texts skus;
  for (const Item& item : items) {
    skus.push_back(item.sku);
  }
  return skus;
}

TEST_P(Calls, EachStatementCommitsByItself) {
  Session db = open();
  EXPECT_EQ(db.insert("test.add", "A").count, 1);
  EXPECT_EQ(db.insert("test.add", {{"sku", "B"}}).count, 1);
  EXPECT_EQ(skus(), (Texts{"A", "B"}));
  EXPECT_EQ(skus_of(db.select_list<Item>("test.all")), (Texts{"A", "B"}));
  EXPECT_EQ(db.remove("test.purge", Item{.sku = "A"}).count, 1);
  EXPECT_EQ(db.select_list<bool>("test.count"), std::vector{true});
  EXPECT_EQ(db.select_one<int>("test.count"), 1);
}

TEST_P(Calls, SelectOneGivesNothingOneOrAnError) {
  stock({"A", "B"});
  Session db = open();
  EXPECT_FALSE(db.select_one<Item>("test.find", "C"));
  EXPECT_EQ(db.select_one<Item>("test.find", "B").value_or(Item{}).on_hand, 5);
  EXPECT_ERROR(MappingError, "test.all: select_one found more than one", db.select_one<Item>("test.all"));
  EXPECT_EQ(db.select_one<int>("test.count"), 2);
}

TEST_P(Calls, AThreadThatEndsInACallGivesItsConnectionBack) {
  class EndsThread final : public Interceptor {
    Outcome intercept(Invocation& call, Next next) const override {
      const Outcome outcome = next(call);
      if (call.statement().id == "test.add") {
        pthread_exit(nullptr);  // It unwinds as a cancelled thread does, which no handler may stop.
      }
      return outcome;
    }
  };
  const SessionFactory factory =
      builder().setting("metrics", "true").interceptor("EndsThread", std::make_shared<EndsThread>()).build();
  std::thread([&] { factory.open_session().begin().insert("test.add", "A"); }).join();
  EXPECT_EQ(factory.metrics().pools.begin()->second.in_use, 0);
  EXPECT_EQ(skus(), Texts{});
}

TEST_P(Calls, ErrorsNameTheirPlaceButNoValueAndAreLoggedOnce) {
  stock({"s3cret"});
  const CapturedLog log(LogLevel::warning);
  Session db = builder().logger(log.logger()).build().open_session();
  try {
    db.insert("test.add", "s3cret");
    FAIL() << "the duplicate was accepted";
  } catch (const DatabaseError& error) {
    const std::string message = error.what();
    EXPECT_EQ(error.kind(), ErrorKind::unique_violation);
    EXPECT_TRUE(message.starts_with("test.xml:1: test.add: ")) << message;
    EXPECT_EQ(message.find("s3cret"), std::string::npos) << message;
    EXPECT_EQ(log.text(), "error: " + message + "\n");
  }
  EXPECT_ERROR(UsageError, "did you mean 'test.find'", db.select_one<Item>("test.fnd"));
}

TEST_P(Calls, SeveralPartsStayOrGoTogether) {
  Session db = open(R"(<insert id="two">
    INSERT INTO item (sku) VALUES (#{a}); INSERT INTO item (sku) VALUES (#{b})</insert>)");
  EXPECT_EQ(db.insert("test.two", {{"a", "A"}, {"b", "B"}}).count, 2);
  EXPECT_THROW(db.insert("test.two", {{"a", "C"}, {"b", "A"}}), DatabaseError);

  Transaction tx = db.begin();
  tx.insert("test.add", "D");
  EXPECT_THROW(tx.insert("test.two", {{"a", "E"}, {"b", "A"}}), DatabaseError);
  tx.commit();
  EXPECT_EQ(skus(), (Texts{"A", "B", "D"}));
}

TEST_P(Calls, AWriteWhoseConditionsDroppedOutNeedsAllRows) {
  stock({"A", "B"});
  Session db = open();
  EXPECT_ERROR(Refusal, "conditions-dropped", db.remove("test.purge", Value::map()));
  EXPECT_EQ(db.remove("test.purge", Value::map(), {.all_rows = true}).count, 2);
}

TEST_P(Calls, RunGivesRowsAndCountsWhateverTheTag) {
  Session db =
      open(R"(<insert id="returning">INSERT INTO item (sku) VALUES (#{sku}))" + database.returning("sku") + R"(</insert>
    <select id="writing">UPDATE item SET on_hand = 3</select>)");
  const RunResult inserted = db.run("test.returning", "A");
  EXPECT_EQ(inserted.count, 1);
  EXPECT_EQ(inserted.rows, std::vector<Value>(database.has_returning() ? 1 : 0, Value{{"sku", "A"}}));

  const RunResult updated = db.run("test.writing");
  EXPECT_EQ(updated.count, 1);
  EXPECT_FALSE(updated.has_rows);

  const RunResult empty = db.run("test.find", "none");
  EXPECT_TRUE(empty.has_rows);
  EXPECT_EQ(empty.columns, (Texts{"id", "sku", "on_hand"}));
}

TEST_P(Calls, APageIsCutInSqlOnlyWhereThatIsSafe) {
  stock({"A", "B", "C", "D", "E"});
  Session db = open_watched(R"(<select id="top">SELECT sku FROM item ORDER BY id LIMIT 3</select>
    <select id="noted">SELECT sku FROM item WHERE sku > #{x} ORDER BY id -- by age</select>)");
  const CallOptions page{.page = Page{.offset = 1, .limit = 3}};
  EXPECT_EQ(skus_of(db.select_list<Item>("test.all", {}, page)), (Texts{"B", "C", "D"}));
  EXPECT_EQ(db.select_list<std::string>("test.top", {}, page), (Texts{"B", "C"}));
  EXPECT_EQ(db.select_list<std::string>("test.noted", "A", page), (Texts{"C", "D", "E"}));
  EXPECT_EQ(sent, (Texts{"SELECT id, sku, on_hand FROM item ORDER BY id LIMIT ? OFFSET ?",
                         "SELECT sku FROM item ORDER BY id LIMIT ? OFFSET ?",
                         "SELECT sku FROM item WHERE sku > ? ORDER BY id LIMIT ? OFFSET ? -- by age"}));

  EXPECT_EQ(db.select_list<Item>("test.all").size(), 5);
  EXPECT_TRUE(db.select_list<Item>("test.all", {}, {.page = Page{}}).empty());
  EXPECT_EQ(db.select_list<Item>("test.all", {}, {.page = Page{.offset = 4, .limit = UINT64_MAX}}).size(), 1);
  EXPECT_ERROR(UsageError, "a page cannot limit a write", db.remove("test.purge", "A", page));
}

struct Family {
  std::string sku;
  std::vector<Item> others;
};
SQLWEAVE_FIELDS(Family, sku, others)

constexpr const char* families = R"(
  <resultMap id="joined" type="Family"><id property="sku" column="sku"/>
    <collection property="others" ofType="Item"><id property="sku" column="other"/></collection></resultMap>
  <select id="joined" resultMap="joined">
    SELECT a.sku, b.sku AS other FROM item a JOIN item b ON b.id != a.id ORDER BY a.id, b.id</select>
  <resultMap id="nested" type="Family"><id property="sku" column="sku"/>
    <collection property="others" column="sku" select="others"/></resultMap>
  <select id="nested" resultMap="nested">SELECT sku FROM item ORDER BY id</select>
  <select id="others">SELECT sku FROM item WHERE sku != #{sku} ORDER BY id</select>)";

TEST_P(Calls, APageCountsParentsAndLeavesTheirChildrenWhole) {
  stock({"A", "B", "C"});
  Session db = open(families);
  for (const char* statement : {"test.joined", "test.nested"}) {
    const auto page = db.select_list<Family>(statement, {}, {.page = Page{.offset = 1, .limit = 1}});
    ASSERT_EQ(page.size(), 1) << statement;
    EXPECT_EQ(page[0].sku, "B");
    EXPECT_EQ(skus_of(page[0].others), (Texts{"A", "C"}));
  }
}

TEST_P(Calls, NestedSelectsPassTheChainInsideTheTransaction) {
  Session db = open_watched(families);
  Transaction tx = db.begin();
  tx.batch("test.add", Texts{"A", "B"});
  sent.clear();
  const auto found = tx.select_list<Family>("test.nested");
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(skus_of(found[1].others), Texts{"A"});
  EXPECT_EQ(sent.size(), 3);
}

struct Node {
  std::int64_t id = 0;
  std::unique_ptr<Node> next;
};
SQLWEAVE_FIELDS(Node, id, next)

TEST_P(Calls, NestedSelectsThatNeverEndAreStopped) {
  Session db = open(R"(<resultMap id="node" type="Node"><id property="id" column="id"/>
      <association property="next" column="id" select="endless"/></resultMap>
    <select id="endless" resultMap="node">SELECT #{id} + 1 AS id</select>)");
  EXPECT_ERROR(MappingError, "test.xml:4: test.endless: ", db.select_one<Node>("test.endless", 1));
  EXPECT_EQ(db.select_one<int>("test.count"), 0);
}

TEST_P(Calls, ATimeoutStopsAStatementAndTheCallsOwnWins) {
  const std::string slow = dialect() == Dialect::sqlite
                               ? "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n"
                           : dialect() == Dialect::mysql ? "SELECT SLEEP(30) FROM item"
                                                         : "SELECT pg_sleep(30)";
  stock({"A"});
  Session db = open(R"(<select id="slow" timeout="600">)" + slow + "</select>");
  try {
    db.run("test.slow", {}, {.timeout = 30ms});
    FAIL() << "it ran to its end";
  } catch (const DatabaseError& error) {
    EXPECT_EQ(error.kind(), ErrorKind::statement_timeout) << error.what();
  }
  EXPECT_EQ(db.select_one<int>("test.count"), 1);
}

TEST_P(Calls, ThreadsShareAFactoryAndASmallPool) {
  const SessionFactory factory =
      builder().data_source({.url = database.url(), .pool = {.max_size = 2}}).plugin("SqlMarking").build();
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread] {
        Session db = factory.open_session();
        for (int round = 0; round < 25; ++round) {
          Item item{.sku = std::to_string(thread * 100 + round)};
          Transaction tx = db.begin();
          tx.insert("test.addKeyed", item);
          tx.commit();
          right += item.id && db.select_one<Item>("test.find", item).value_or(Item{}).id == item.id ? 1 : 0;
        }
      });
    }
  }
  EXPECT_EQ(right, 100);
}

TEST_P(Calls, AnIdleSessionHoldsNoConnection) {
  const SessionFactory factory =
      builder().data_source({.url = database.url(), .pool = {.max_size = 1, .acquire_timeout = 20ms}}).build();
  Session first = factory.open_session();
  Session second = factory.open_session();
  first.insert("test.add", "A");
  EXPECT_THROW(first.insert("test.add", "A"), DatabaseError);
  Transaction tx = first.begin();
  EXPECT_EQ(second.select_one<int>("test.count"), 1);
  tx.insert("test.add", "B");
  EXPECT_THROW(second.insert("test.add", "C"), PoolTimeout);
  tx.commit();
  EXPECT_EQ(second.select_one<int>("test.count"), 2);
}

struct Doubling {
  int seed = 0;
  int twice = 0;
  int running = 0;
};
SQLWEAVE_FIELDS(Doubling, seed, twice, running)

TEST_P(ServerCalls, OutParametersAreReturnedAndWrittenBack) {
  const std::string header = "CREATE PROCEDURE doubling(IN seed INT, OUT twice INT, INOUT running INT) ";
  Session db = open("<update id=\"create\">" + header +
                    (dialect() == Dialect::mysql
                         ? "SET twice = seed * 2, running = running + seed"
                         : "LANGUAGE plpgsql AS 'BEGIN twice := seed * 2; running := running + seed; END'") +
                    R"(</update><update id="call" statementType="CALLABLE">{call doubling(#{seed},
                      #{twice,mode=OUT,jdbcType=INTEGER}, #{running,mode=INOUT,jdbcType=INTEGER})}</update>)");
  db.update("test.create");
  Doubling numbers{.seed = 4, .running = 10};
  EXPECT_EQ(db.update("test.call", numbers).keys, (Value{{"twice", 8}, {"running", 14}}));
  EXPECT_EQ(numbers.twice, 8);
  EXPECT_EQ(numbers.running, 14);

  int twice = 0;
  db.run("test.call", {{"seed", 6}, {"twice", twice}, {"running", 0}});
  EXPECT_EQ(twice, 12);
}

class PostgresCalls : public ItemTest {};
SQLWEAVE_ON_DATABASES(PostgresCalls, Dialect::postgresql);

TEST_P(PostgresCalls, ACursorParameterGoesThroughItsResultMap) {
  stock({"A", "B"});
  database.run(
      "CREATE FUNCTION listing() RETURNS refcursor LANGUAGE plpgsql AS "
      "'DECLARE c refcursor; BEGIN OPEN c FOR SELECT sku AS code FROM item ORDER BY id; RETURN c; END'");
  Session db = open(R"(<resultMap id="coded" type="Item"><result property="sku" column="code"/></resultMap>
    <select id="list" statementType="CALLABLE">
      {#{others,mode=OUT,jdbcType=CURSOR,resultMap=coded} = call listing()}</select>)");
  Family family;
  db.run("test.list", family);
  EXPECT_EQ(skus_of(family.others), (Texts{"A", "B"}));
}

}  // namespace
}  // namespace sqlweave::testing
