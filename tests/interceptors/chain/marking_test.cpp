#include <sqlweave/interceptors/sql_marking.hpp>

#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {
namespace {

TEST(SqlMarking, SortsAndEncodesItsTags) {
  const SqlMarking marking(Properties{{"application", "wms"}});
  EXPECT_EQ(marking.comment("stock.level"), "/*application='wms',statement='stock.level'*/");
  EXPECT_EQ(marking.comment("a.b", {{"trace", "1"}, {"operator", "Zoë O'Neil"}}, {{"trace", "2"}}),
            "/*application='wms',operator='Zo%C3%AB%20O%27Neil',statement='a.b',trace='2'*/");
  EXPECT_EQ(SqlMarking({}).comment("a.b", {{"!50000 x", "*/?\n"}, {"+ hint", ""}}),
            "/*%2150000%20x='%2A%2F%3F%0A',%2B%20hint='',statement='a.b'*/");
  EXPECT_ERROR(UsageError, "give yours another name", marking.comment("a.b", {{"statement", "forged"}}));
  EXPECT_ERROR(UsageError, "needs a name", marking.comment("a.b", {{"", "x"}}));
}

class Marking : public ItemTest {
 protected:
  /// Selects its own text, as the database received it.
  static std::string own_text() {
    switch (dialect()) {
      case Dialect::mysql:
        return "SELECT info FROM information_schema.processlist WHERE id = CONNECTION_ID()";
      case Dialect::postgresql:
        return "SELECT current_query()";
      default:
        return "SELECT sql FROM sqlite_stmt WHERE busy";
    }
  }

  [[nodiscard]] SessionFactoryBuilder marked(const std::string& statements = {}) const {
    SessionFactoryBuilder made = builder(R"(<select id="own">)" + own_text() + "</select>" + statements);
    made.data_source({.url = database.url(), .pool = {.max_size = 1, .statement_cache_size = 8}});
    made.plugin("SqlMarking", {{"application", "wms"}});
    return made;
  }
};
SQLWEAVE_ON_ALL_DATABASES(Marking);

TEST_P(Marking, ReachTheDatabaseWithTheTagsOfTheMoment) {
  Session db = marked().build().open_session();
  const auto received = [&](const CallOptions& options = {}) {
    return db.select_one<std::string>("test.own", {}, options);
  };
  EXPECT_EQ(received(), own_text() + " /*application='wms',statement='test.own'*/");
  db.set_tag("operator", "ann");
  db.set_tag("operator", "bo");
  EXPECT_EQ(received({.tags = {{"trace", "7"}}}),
            own_text() + " /*application='wms',operator='bo',statement='test.own',trace='7'*/");
  db.remove_tag("operator");
  EXPECT_EQ(received(), own_text() + " /*application='wms',statement='test.own'*/");
}

TEST_P(Marking, AreOnWhatInterceptorsAndDataSourcesSend) {
  Texts received;
  const auto ask = [&](Database& link) { received.push_back(link.query(own_text()).at(0).at(0).as<std::string>()); };
  const auto hook = [&](Invocation& call, Next next) {
    ask(call.database());
    return next(call);
  };
  const SessionFactory factory = marked().interceptor("Ask", std::make_shared<Hook>(hook)).build();
  factory.open_session().run("test.count", {}, {.tags = {{"trace", "7"}}});
  factory.data_sources().with(0, "upkeep", ask);
  EXPECT_EQ(received, (Texts{own_text() + " /*application='wms',statement='test.count',trace='7'*/",
                             own_text() + " /*application='wms',statement='upkeep'*/"}));
}

TEST_P(Marking, SurviveAnInterceptorThatReplacesTheStatement) {
  const auto replace = [](Invocation& call, Next next) {
    call.bound_sql() = {.parts = {Sql::of(own_text(), dialect())}};
    return next(call);
  };
  Session db = marked().interceptor("Replace", std::make_shared<Hook>(replace)).build().open_session();
  EXPECT_EQ(db.select_one<std::string>("test.count", {}, {.tags = {{"trace", "7"}}}),
            own_text() + " /*application='wms',statement='test.count',trace='7'*/");
}

TEST_P(Marking, CannotChangeAStatementWhateverATagHolds) {
  Session db =
      marked(R"(<select id="echo">SELECT sku FROM item WHERE sku = #{sku} -- a note</select>)").build().open_session();
  stock({"A", "B"});
  std::string every_byte;
  for (int byte = 0; byte < 256; ++byte) {
    every_byte += static_cast<char>(byte);
  }
  for (const std::string& hostile : {every_byte, std::string("'*/ OR 1=1 /*"), std::string("\n OR 1=1 -- $1 :x")}) {
    EXPECT_EQ(db.select_list<std::string>("test.echo", "A", {.tags = {{hostile, hostile}}}), Texts{"A"});
  }
}

class PreparedMarking : public Marking {};
SQLWEAVE_ON_DATABASES(PreparedMarking, Dialect::sqlite, Dialect::postgresql);

TEST_P(PreparedMarking, LeavePreparedStatementsInPlace) {
  const std::string kept = dialect() == Dialect::sqlite
                               ? "SELECT run FROM sqlite_stmt WHERE sql LIKE #{pattern}"
                               : "SELECT generic_plans + custom_plans FROM pg_prepared_statements "
                                 "WHERE statement LIKE #{pattern}";
  Session db = marked(R"(<select id="runs">)" + kept + "</select>").build().open_session();
  const auto find_often = [&](bool tagged) {
    for (int round = 0; round < 40; ++round) {
      db.run("test.find", "A", {.tags = tagged ? Tags{{"trace", std::to_string(round)}} : Tags{}});
    }
    return db.select_list<int>("test.runs", "%test.find'*/%");
  };
  const std::vector<int> before = find_often(false);
  ASSERT_EQ(before.size(), 1);
  EXPECT_GT(before[0], 30);
  EXPECT_EQ(find_often(true), before);
  EXPECT_EQ(find_often(false), std::vector{before[0] + 40});
  // SQLite keeps the latest few tagged ones, apart from the others.
  EXPECT_LE(db.select_list<int>("test.runs", "%test.find%trace%").size(), dialect() == Dialect::sqlite ? 16 : 0);
}

}  // namespace
}  // namespace sqlweave::testing
