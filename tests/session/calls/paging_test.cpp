#include <algorithm>

#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {
namespace {

struct Query {
  std::string sql;
  bool paged_in_sql = true;
  std::vector<Dialect> only_on;
};

std::vector<Query> queries_for(Dialect dialect) {
  using enum Dialect;
  std::vector<Query> queries{
      {"SELECT id, sku FROM item ORDER BY id"},
      {"/* first */ SELECT * FROM item WHERE id > #{two} ORDER BY sku DESC -- last"},
      {"SELECT id, on_hand + #{two} AS more FROM item ORDER BY id; -- done"},
      {"SELECT id FROM item WHERE id < 0"},
      {"SELECT id FROM item ORDER BY id LIMIT 5"},
      {"SELECT id FROM item ORDER BY id DESC LIMIT #{five} OFFSET #{two}"},
      {"SELECT id FROM item ORDER BY id LIMIT 2, 5", true, {sqlite, mysql}},
      {"SELECT id FROM item ORDER BY id OFFSET 1 ROWS FETCH FIRST 5 ROWS ONLY", true, {postgresql}},
      {"SELECT id FROM item ORDER BY id LIMIT 2 + 3", false, {sqlite, postgresql}},
      {"SELECT id FROM item ORDER BY id LIMIT -1", false, {sqlite}},
      {"SELECT DISTINCT on_hand FROM item ORDER BY on_hand"},
      {"SELECT DISTINCT ON (on_hand) on_hand, id FROM item ORDER BY on_hand, id DESC", true, {postgresql}},
      {"SELECT COUNT(*) AS n FROM item"},
      {"SELECT on_hand, MAX(id) AS n FROM item GROUP BY on_hand HAVING MAX(id) > 5 ORDER BY 1"},
      {"SELECT id FROM item WHERE id < 5 UNION SELECT id + 2 FROM item ORDER BY 1"},
      {"SELECT on_hand FROM item UNION ALL SELECT id FROM item ORDER BY 1 LIMIT 11"},
      {"(SELECT id FROM item ORDER BY id LIMIT 3) UNION (SELECT id FROM item ORDER BY id DESC LIMIT 2) ORDER BY 1",
       true,
       {mysql, postgresql}},
      {"WITH few AS (SELECT id FROM item WHERE id > #{two}) SELECT id FROM few ORDER BY id"},
      {"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6) SELECT DISTINCT i FROM n "
       "ORDER BY i"},
      {"SELECT a.*, b.* FROM item a JOIN item b ON b.id = a.id + 1 ORDER BY a.id"},
      {"SELECT DISTINCT a.*, b.ID, LOWER(a.sku) FROM item a JOIN item b ON b.id = a.id + 1 ORDER BY 1"},
      {"WITH b AS (SELECT id FROM item) SELECT a.id, b.id, ABS(a.id) FROM item a JOIN b ON b.id = a.id ORDER BY 1"},
      {"SELECT id, ROW_NUMBER() OVER (ORDER BY id DESC) AS place FROM item ORDER BY id"},
      {"SELECT id + 1 AS later FROM item WHERE later > 3 ORDER BY id", true, {sqlite}},
      {"SELECT id, generate_series(1, 2) AS n FROM item ORDER BY 1, 2", true, {postgresql}},
      {"SELECT SQL_CALC_FOUND_ROWS SQL_NO_CACHE DISTINCT id FROM item ORDER BY id", true, {mysql}},
      {"SELECT id, @n := @n + 1 AS place FROM item, (SELECT @n := 0) zero ORDER BY id", false, {mysql}},
      {"SELECT id FROM item ORDER BY id FOR UPDATE -- mine", true, {mysql, postgresql}},
      {"SELECT id FROM item ORDER BY id LIMIT 5 FOR UPDATE", true, {mysql, postgresql}},
      {"SELECT id FROM item ORDER BY id FOR SHARE LIMIT 5", true, {postgresql}},
      {"SELECT id FROM item WHERE id < 4 ORDER BY id; SELECT id FROM item WHERE id > 5 ORDER BY id", false},
  };
  std::erase_if(queries, [&](const Query& query) {
    return !query.only_on.empty() && std::count(query.only_on.begin(), query.only_on.end(), dialect) == 0;
  });
  return queries;
}

Value calling(const std::string& sql) { return {{"sql", TrustedSql{sql}}, {"two", 2}, {"five", 5}}; }

constexpr const char* any = R"(<select id="any" resultType="map">${sql}</select>)";

class Paging : public ItemTest {
 protected:
  Paging() {
    stock({"A", "B", "C", "D", "E", "F", "G", "H", "I"});
    database.run("UPDATE item SET on_hand = id % 5");
  }

  /// Every page must be that slice of the whole result.
  static void expect_slices(Scope& scope, const std::string& sql) {
    const RunResult whole = scope.run("test.any", calling(sql));
    for (const Page page : {Page{0, 2}, Page{1, 3}, Page{4, 100}, Page{50, 2}, Page{0, 0}, Page{1, UINT64_MAX}}) {
      SCOPED_TRACE(sql + " at " + std::to_string(page.offset) + " for " + std::to_string(page.limit));
      Value::List slice = whole.rows;
      slice.erase(slice.begin(), slice.begin() + static_cast<std::ptrdiff_t>(std::min(page.offset, slice.size())));
      slice.resize(std::min(page.limit, slice.size()));
      const RunResult paged = scope.run("test.any", calling(sql), {.page = page});
      EXPECT_EQ(paged.rows, slice);
      EXPECT_EQ(paged.total, whole.rows.size());
      EXPECT_EQ(paged.columns, whole.columns);
      EXPECT_EQ(scope.select_list<Value>("test.any", calling(sql), {.page = page}), slice);
    }
  }
};
SQLWEAVE_ON_ALL_DATABASES(Paging);

TEST_P(Paging, GivesASliceOfTheWholeAndItsSize) {
  Session db = open_watched(any);
  for (const Query& query : queries_for(dialect())) {
    expect_slices(db, query.sql);
    EXPECT_EQ(sent.back().find("LIMIT ? OFFSET ?") != std::string::npos, query.paged_in_sql) << sent.back();
  }
}

TEST_P(Paging, DoesSoInTransactionsToo) {
  Session db = open(any);
  for (const Isolation isolation : {Isolation::database_default, Isolation::read_committed}) {
    Transaction tx = db.begin({.isolation = isolation});
    for (const Query& query : queries_for(dialect())) {
      expect_slices(tx, query.sql);
    }
  }
}

TEST_P(Paging, HasTheDatabaseCountUnlessThePageIsTheLast) {
  Session db = open_watched(any);
  const auto statements_for = [&](const std::string& sql, Page page) {
    sent.clear();
    db.run("test.any", calling(sql), {.page = page});
    return sent;
  };
  EXPECT_EQ(statements_for("SELECT sku FROM item WHERE id > #{two} ORDER BY id", {0, 2}),
            (Texts{"SELECT sku FROM item WHERE id > ? ORDER BY id LIMIT ? OFFSET ?",
                   "SELECT COUNT(*) FROM item WHERE id > ?"}));
  EXPECT_EQ(statements_for("SELECT DISTINCT sku FROM item ORDER BY sku", {50, 2}),
            (Texts{"SELECT DISTINCT sku FROM item ORDER BY sku LIMIT ? OFFSET ?",
                   "SELECT COUNT(*) FROM (SELECT DISTINCT sku FROM item) sqlweave_rows"}));
  EXPECT_EQ(statements_for("SELECT sku FROM item ORDER BY id", {8, 2}).size(), 1);
}

TEST_P(Paging, FillsStructs) {
  Session db = open();
  const Paged<Item> page = db.select_page<Item>("test.all", {}, {.page = Page{.offset = 2, .limit = 2}});
  ASSERT_EQ(page.items.size(), 2);
  EXPECT_EQ(page.items[0].sku, "C");
  EXPECT_EQ(page.total, 9);
  EXPECT_EQ(db.select_list<Item>("test.all").size(), 9);
  EXPECT_ERROR(UsageError, "select_page needs a page", db.select_page<Item>("test.all", {}, {}));
  EXPECT_ERROR(UsageError, "a page cannot limit a write", db.select_page<bool>("test.purge", "A", {.page = Page{}}));
}

TEST_P(Paging, TakesBothFromTheReplicaThatWasAskedFor) {
  TestDatabase primary{dialect()};
  create_items(primary);
  const DataSourceSetOptions set{
      .id = "set",
      .key = "n",
      .namespaces = {"test"},
      .shards = {{.primary = {.url = primary.url()}, .replicas = {{.url = database.url()}}}}};
  Session db = builder().data_source_set(set).build().open_session();
  EXPECT_EQ(db.select_page<Item>("test.all", {{"n", 1}}, {.replica = true, .page = Page{.limit = 2}}).total, 9);
  EXPECT_EQ(db.select_page<Item>("test.all", {{"n", 1}}, {.page = Page{.limit = 2}}).total, 0);
}

TEST_P(Paging, CountsParents) {
  for (const std::string ordered : {"true", "false"}) {
    Session db = open(R"(<resultMap id="family" type="map"><id property="sku" column="sku"/>
        <collection property="later" ofType="map"><id property="sku" column="other"/></collection></resultMap>
      <select id="any" resultMap="family" resultOrdered=")" +
                      ordered + R"(">${sql}</select>)");
    expect_slices(db, "SELECT a.sku, b.sku AS other FROM item a LEFT JOIN item b ON b.id > a.id ORDER BY a.id, b.id");
  }
}

TEST_P(Paging, TheTotalAgreesWithThePageWhileOthersWrite) {
  if (dialect() == Dialect::sqlite) {
    static_cast<void>(database.query("PRAGMA journal_mode = WAL"));
  }
  int added = 0;
  const auto write_after_each = [&](Invocation& call, Next next) {
    const Outcome outcome = next(call);
    stock({"new" + std::to_string(++added)});
    return outcome;
  };
  Session db = builder(any).interceptor("Writer", std::make_shared<Hook>(write_after_each)).build().open_session();
  const auto expect_agreement = [](Scope& scope) {
    for (const char* sql : {"SELECT id FROM item ORDER BY id DESC", "SELECT DISTINCT id FROM item ORDER BY id DESC"}) {
      const RunResult page = scope.run("test.any", calling(sql), {.page = Page{.limit = 2}});
      EXPECT_EQ(page.total, page.rows.at(0)["id"].as<std::uint64_t>()) << sql;
    }
  };
  expect_agreement(db);
  for (const Isolation level : {Isolation::database_default, Isolation::read_committed, Isolation::repeatable_read}) {
    Transaction tx = db.begin({.isolation = level, .read_only = true});
    expect_agreement(tx);
  }
}

}  // namespace
}  // namespace sqlweave::testing
