#include <sqlweave/interceptors/sql_marking.hpp>

#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {
namespace {

/// Confines a `SELECT ... FROM item` to the items that have at least `least` on hand.
class InStock final : public Interceptor {
 public:
  explicit InStock(const Properties& properties) : least_(std::stoi(properties.at("least"))) {}

  Outcome intercept(Invocation& call, Next next) const override {
    Sql& sql = call.bound_sql().parts.front();
    if (sql.text->tokens().back().is("item")) {
      SqlWriter writer(*sql.text);
      writer.copy({0, static_cast<std::uint32_t>(sql.text->tokens().size())});
      sql = writer.append(" WHERE on_hand >= ").parameter(least_).finish(sql.parameters);
      call.note("added the stock condition");
    }
    return next(call);
  }

 private:
  int least_;
};
SQLWEAVE_PLUGIN(InStock, "InStock")

class Interceptors : public ItemTest {
 protected:
  [[nodiscard]] Session open_hooked(std::function<Outcome(Invocation&, Next)> body) const {
    return builder().interceptor("Hook", std::make_shared<Hook>(std::move(body))).build().open_session();
  }
};
SQLWEAVE_ON_ALL_DATABASES(Interceptors);

Texts names_of(const Explanation& explanation) {
  Texts names;
  for (const Explanation::Step& step : explanation.steps) {
    names.push_back(step.interceptor);
  }
  return names;
}

TEST_P(Interceptors, AUsersPluginRewritesAStatementButCannotHideDroppedConditions) {
  stock({"A"});
  Session db = builder().plugin("com.acme.InStock", {{"least", "1"}}).build().open_session();
  db.insert("test.add", "B");
  EXPECT_EQ(db.select_one<int>("test.count"), 1);
  EXPECT_ERROR(Refusal, "conditions-dropped", db.remove("test.purge", Value::map()));
  db = builder().plugin("InStock", {{"least", "1"}}).plugin("DatabaseProtector").build().open_session();
  EXPECT_ERROR(Refusal, "conditions-dropped", db.remove("test.purge", Value::map()));
}

TEST_P(Interceptors, AnInterceptorMayAnswerOrRefuse) {
  Session db = open_hooked([](Invocation& call, Next /*next*/) {
    if (call.sink() == nullptr) {
      throw Refusal("frozen", "no writes today");
    }
    BufferedRows answer({"n"}, {{42}});
    call.sink()->consume(answer);
    return Outcome{};
  });
  EXPECT_EQ(db.select_one<int>("test.count"), 42);
  EXPECT_EQ(*db.cursor<int>("test.count").begin(), 42);
  EXPECT_ERROR(Refusal, "test.xml:1: test.add: refused (frozen)", db.insert("test.add", "A"));
}

TEST_P(Interceptors, ReviewSeesWhatLaterInterceptorsMadeAndMayStopIt) {
  class Reviewer final : public Interceptor {
    Outcome intercept(Invocation& call, Next next) const override { return next(call); }
    void review(const Invocation& call) const override { throw Refusal("seen", call.bound_sql().sql()); }
  };
  Session db = builder()
                   .interceptor("Reviewer", std::make_shared<Reviewer>())
                   .plugin("InStock", {{"least", "1"}})
                   .build()
                   .open_session();
  EXPECT_ERROR(Refusal, "FROM item WHERE on_hand >= ?", db.run("test.count"));
}

TEST_P(Interceptors, StartMayUseTheSourcesOrStopTheFactory) {
  class Seeder final : public Interceptor {
    Outcome intercept(Invocation& call, Next next) const override { return next(call); }
    void start(const DataSources& sources, const Events& /*events*/, const Log& /*log*/) override {
      sources.with(0, "seed", [](Database& db) { db.run("INSERT INTO item (sku) VALUES (?)", {"seed"}); });
    }
  };
  SessionFactoryBuilder seeded = builder();
  seeded.plugin_factory("Seeder", detail::make_plugin<Seeder>).plugin("Seeder");
  EXPECT_EQ(seeded.build().open_session().select_one<int>("test.count"), 1);
  EXPECT_THROW(static_cast<void>(seeded.build()), DatabaseError);
}

class Note final : public TransactionNote {
 public:
  Note(std::string text, Texts& committed) : sku(std::move(text)), committed_(committed) {}
  void committed() override { committed_.push_back(sku); }

  std::string sku;

 private:
  Texts& committed_;
};

TEST_P(Interceptors, NotesLastAsLongAsTheirSavepoint) {
  Texts committed;
  Texts recalled;
  Session db = open_hooked([&](Invocation& call, Next next) {
    Outcome outcome;
    Database& link = call.database();
    link.atomically({}, [&] {
      const auto* last = static_cast<const Note*>(link.recall(&committed));
      recalled.push_back(last == nullptr ? "-" : last->sku);
      link.remember(&committed, std::make_unique<Note>(to_string(call.parameters().front()), committed));
      outcome = next(call);
    });
    return outcome;
  });
  db.insert("test.add", "A");
  Transaction tx = db.begin();
  tx.insert("test.add", "B");
  tx.begin().insert("test.add", "C");
  EXPECT_THROW(tx.insert("test.add", "A"), DatabaseError);
  tx.insert("test.add", "D");
  EXPECT_EQ(committed, Texts{"A"});
  tx.commit();
  EXPECT_EQ(recalled, (Texts{"-", "-", "B", "B", "B"}));
  EXPECT_EQ(committed, (Texts{"A", "B", "D"}));
  EXPECT_EQ(skus(), committed);
}

TEST_P(Interceptors, ExplainShowsEachStepAndChangesNothing) {
  const auto build = [&] {
    return builder(R"(<insert id="keyed"><selectKey keyProperty="id" order="BEFORE">SELECT 9</selectKey>
        INSERT INTO item (id, sku) VALUES (#{id}, 'A')</insert>)")
        .plugin("SqlMarking")
        .plugin("InStock", {{"least", "3"}})
        .build();
  };
  const Explanation count = build().open_session().explain("test.count");
  EXPECT_EQ(count.rendered.at(0).text->text(), "SELECT COUNT(*) FROM item");
  ASSERT_EQ(names_of(count), (Texts{"SqlMarking", "DatabaseProtector", "InStock"}));
  EXPECT_TRUE(count.steps[0].changed);
  EXPECT_FALSE(count.steps[1].changed);
  EXPECT_EQ(count.steps[2].notes, Texts{"added the stock condition"});
  EXPECT_EQ(count.data_source, "default");
  ASSERT_EQ(count.statements.size(), 1);
  EXPECT_EQ(count.statements[0].text->text(),
            "SELECT COUNT(*) FROM item WHERE on_hand >= ? /*statement='test.count'*/");
  EXPECT_EQ(count.statements[0].parameters.at(0).value, Value(3));

  Value parameter = Value::map();
  const Explanation keyed = build().open_session().explain("test.keyed", parameter);
  ASSERT_EQ(keyed.statements.size(), 2);
  EXPECT_TRUE(keyed.statements[0].text->text().starts_with("SELECT 9"));
  EXPECT_EQ(parameter, Value::map());
  EXPECT_EQ(skus(), Texts{});
}

TEST_P(Interceptors, EventsReportStatementsRewritesAndTransactions) {
  const SessionFactory factory = builder().plugin("InStock", {{"least", "1"}}).build();
  const Events& events = factory.events();
  Texts seen;
  Subscription statements = events.on_statement([&](const StatementEvent& event) {
    seen.push_back(event.statement.id + " on " + std::string(event.data_source) + ": " +
                   (event.error == nullptr ? std::to_string(event.affected_rows) : "failed") + ", " +
                   std::to_string(event.bound_sql.parts.size()));
  });
  const Subscription rewrites = events.on_rewrite([&](const RewriteEvent& event) {
    seen.push_back(std::string(event.interceptor) + ": " + event.before.sql() + " => " + event.after.sql());
  });
  const Subscription transactions = events.on_transaction([&](const TransactionEvent& event) {
    seen.emplace_back(event.end == TransactionEnd::committed ? "committed" : "rolled back");
  });

  Session db = factory.open_session();
  db.begin().commit();
  db.begin().insert("test.add", "A");
  db.batch("test.add", Texts{"A", "B"});
  EXPECT_THROW(db.insert("test.add", "A"), DatabaseError);
  EXPECT_THROW(db.insert("test.add", {{"sku", Texts{}}}), MappingError);
  statements.disconnect();
  EXPECT_FALSE(events.wants_statement());
  db.run("test.count");
  EXPECT_EQ(seen, (Texts{"test.add on default: 1, 1", "rolled back", "committed", "test.add on default: 2, 1",
                         "test.add on default: failed, 1", "test.add on : failed, 0",
                         "InStock: SELECT COUNT(*) FROM item => SELECT COUNT(*) FROM item WHERE on_hand >= ?"}));
}

TEST_P(Interceptors, ASlotThatThrowsOrUsesItsSessionIsLoggedAndTheRestRun) {
  const CapturedLog log(LogLevel::error);
  const SessionFactory factory = builder().logger(log.logger()).build();
  Session db = factory.open_session();
  bool reached = false;
  const Subscription meddling =
      factory.events().on_statement([&](const StatementEvent&) { db.run("test.purge", "A"); });
  const Subscription later = factory.events().on_statement([&](const StatementEvent&) { reached = true; });
  EXPECT_EQ(db.insert("test.add", "A").count, 1);
  EXPECT_TRUE(reached);
  EXPECT_TRUE(log.text().starts_with("error: an event slot threw: the session is in the middle of a call"));
  EXPECT_EQ(skus(), Texts{"A"});
}

TEST_P(Interceptors, TheLogShowsSqlBeforeAndAfterAndValuesOnlyOnRequest) {
  const auto log_of = [&](const char* shows_values) {
    const CapturedLog log;
    Session db = builder()
                     .plugin("InStock", {{"least", "1"}})
                     .setting("logValues", shows_values)
                     .logger(log.logger())
                     .build()
                     .open_session();
    db.run("test.count");
    db.run("test.find", "it's\nerror: forged");
    return log.text();
  };
  EXPECT_EQ(log_of("false"),
            "debug: test.count: before InStock: SELECT COUNT(*) FROM item\n"
            "debug: test.count: after InStock: SELECT COUNT(*) FROM item WHERE on_hand >= ?\n"
            "debug: test.count: running: SELECT COUNT(*) FROM item WHERE on_hand >= ?\n"
            "debug: test.find: running: SELECT id, sku, on_hand FROM item WHERE sku = ?\n");
  const std::string with_values = log_of("true");
  EXPECT_NE(with_values.find("on_hand >= 1;\n"), std::string::npos) << with_values;
  EXPECT_NE(with_values.find("'it''s"), std::string::npos);
  EXPECT_EQ(with_values.find("\nerror"), std::string::npos);
}

class ServerInterceptors : public ItemTest {};
SQLWEAVE_ON_SERVERS(ServerInterceptors);

TEST_P(ServerInterceptors, WorkDoneAsideOutlastsARollbackAndNeedsNoFreeConnection) {
  const auto audit = [](Invocation& call, Next next) {
    const Outcome outcome = next(call);
    call.database().aside([](Database& other) { other.run("INSERT INTO item (sku) VALUES ('audit')"); });
    return outcome;
  };
  Session db = builder()
                   .data_source({.url = database.url(), .pool = {.max_size = 1}})
                   .interceptor("Audit", std::make_shared<Hook>(audit))
                   .build()
                   .open_session();
  db.begin().insert("test.add", "A");
  EXPECT_EQ(skus(), Texts{"audit"});
}

TEST(Subscription, MayOutliveItsEvents) {
  Subscription subscription;
  int calls = 0;
  {
    const Events events;
    subscription = events.on_policy([&](const PolicyEvent&) { ++calls; });
    events.emit(PolicyEvent{});
    events.emit(SuffixEvent{});
  }
  subscription.disconnect();
  EXPECT_EQ(calls, 1);
}

TEST(PluginOrder, IsCheckedAtStart) {
  const Properties tables{{"shardingTables", "item:4"}, {"shardingColumn", "sku"}};
  for (const char* late : {"SqlMarking", "DatabaseProtector", "DataSourceRouting"}) {
    EXPECT_ERROR(ConfigError, "declare it before TableSharding",
                 SessionFactoryBuilder().plugin("TableSharding", tables).plugin(late).build());
  }
  EXPECT_ERROR(ConfigError, "plugin SqlMarking: it is declared twice",
               SessionFactoryBuilder().plugin("SqlMarking").plugin("SqlMarking").build());
  EXPECT_ERROR(ConfigError, "plugin SqlMarking: there is no property 'aplication'; did you mean 'application'",
               SessionFactoryBuilder().plugin("SqlMarking", {{"aplication", "x"}}).build());
  EXPECT_ERROR(ConfigError, "plugin InStock: ", SessionFactoryBuilder().plugin("InStock").build());
}

TEST(PluginOrder, PutsCodesPluginsAheadOfTheConfigurationsSharding) {
  const Configuration configuration{
      .plugins = {{.name = "TableSharding", .properties = {{"shardingTables", "item:4"}, {"shardingColumn", "sku"}}}}};
  const SessionFactory factory = SessionFactoryBuilder(configuration)
                                     .url("sqlite::memory:")
                                     .mapper_text(mapper_xml(R"(<select id="one">SELECT 1</select>)"))
                                     .plugin("SqlMarking")
                                     .plugin("InStock", {{"least", "1"}})
                                     .build();
  EXPECT_EQ(names_of(factory.open_session().explain("test.one")),
            (Texts{"SqlMarking", "DatabaseProtector", "InStock", "TableSharding"}));
  EXPECT_NE(factory.find_interceptor<SqlMarking>(), nullptr);
  EXPECT_EQ(factory.find_interceptor<Hook>(), nullptr);
}

}  // namespace
}  // namespace sqlweave::testing
