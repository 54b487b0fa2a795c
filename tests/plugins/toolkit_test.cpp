#include <sqlweave/interceptors/analysis/query_editor.hpp>
#include <sqlweave/interceptors/database_protector.hpp>
#include <sqlweave/interceptors/plugin_tester.hpp>
#include <sqlweave/interceptors/sql_marking.hpp>
#include <sqlweave/mapper/errors.hpp>

#include "tests/support/expect_error.hpp"
#include "tests/support/printers.hpp"

namespace sqlweave {
namespace {

using analysis::QueryEditor;

/// With its values, where each placeholder of the original has its number.
std::string edited(const std::string& text, Dialect dialect, FunctionRef<void(QueryEditor&)> edit) {
  Sql sql{.text = SqlText::parse(text, dialect)};
  for (std::size_t index = 0; index < sql.text->placeholders().size(); ++index) {
    sql.parameters.push_back({.value = index + 1});
  }
  QueryEditor editor(analysis::syntax_of(*sql.text));
  edit(editor);
  const Value argument = "x";
  analysis::apply(editor.finish(), sql, {&argument, 1});
  std::string result = sql.text->text();
  for (std::size_t index = sql.parameters.size(); index-- > 0;) {
    result.replace(sql.text->placeholders()[index], 1, ":" + to_string(sql.parameters[index].value));
  }
  std::erase_if(result, [](char c) { return c == '"' || c == '`'; });
  return result;
}

struct Case {
  std::string sql;
  std::string expected;
  Dialect dialect = Dialect::postgresql;
};

TEST(QueryEditor, AddsConditionsWhereTheyBelong) {
  const std::vector<Case> cases{
      {"SELECT 1", "SELECT 1 WHERE (a OR b) AND (:x)"},
      {"SELECT ? FROM t -- note\nORDER BY ?", "SELECT :1 FROM t WHERE (a OR b) AND (:x) -- note\nORDER BY :2"},
      {"SELECT 1 FROM t WHERE c OR ? LIMIT ?", "SELECT 1 FROM t WHERE (a OR b) AND (:x) AND (c OR :1) LIMIT :2"},
      {"SELECT 1 FROM t UNION SELECT 2 FROM u", "SELECT 1 FROM t WHERE (a OR b) AND (:x) UNION SELECT 2 FROM u"},
      {"UPDATE t SET n = ? FROM u RETURNING n", "UPDATE t SET n = :1 FROM u WHERE (a OR b) AND (:x) RETURNING n"},
      {"DELETE FROM t;", "DELETE FROM t WHERE (a OR b) AND (:x);"},
      {"SELECT 1 FROM t INTO @n", "SELECT 1 FROM t WHERE (a OR b) AND (:x) INTO @n", Dialect::mysql},
      {"SELECT 1 FROM t WHERE c INTO @n", "SELECT 1 FROM t WHERE (a OR b) AND (:x) AND (c) INTO @n", Dialect::mysql},
  };
  const auto add = [](QueryEditor& editor) {
    editor.add_condition(0, [](SqlWriter& out) { out.append("a OR b"); });
    editor.add_condition(0, editor.argument());
  };
  for (const Case& each : cases) {
    EXPECT_EQ(edited(each.sql, each.dialect, add), each.expected);
  }
  EXPECT_ERROR(Refusal, "only a SELECT, UPDATE or DELETE", edited("INSERT INTO t VALUES (1)", Dialect::mysql, add));
  for (const char* sql : {"TRUNCATE t", "SELECT 1 FROM (t", "SELECT 1 FROM t /*! , u */"}) {
    EXPECT_ERROR(Refusal, "tables cannot be told", edited(sql, Dialect::mysql, add));
  }
}

TEST(QueryEditor, RestrictsATableWithoutChangingItsJoins) {
  const std::string own = "(SELECT * FROM t AS sw_rows WHERE (sw_rows.live)) AS t";
  const std::vector<Case> cases{
      {"FROM u, t x", "FROM u, t x WHERE (x.live)"},
      {"FROM t LEFT JOIN u USING (k)", "FROM t LEFT JOIN u USING (k) WHERE (t.live)"},
      {"FROM u LEFT JOIN t ON a OR b", "FROM u LEFT JOIN t ON (t.live) AND (a OR b)"},
      {"FROM t RIGHT JOIN u ON a", "FROM t RIGHT JOIN u ON (t.live) AND (a)"},
      {"FROM u LEFT JOIN (v JOIN t ON a) ON b", "FROM u LEFT JOIN (v JOIN t ON a) ON (t.live) AND (b)"},
      {"FROM u LEFT JOIN t USING (k)", "FROM u LEFT JOIN " + own + " USING (k)"},
      {"FROM t FULL JOIN u ON a", "FROM " + own + " FULL JOIN u ON a"},
      {"FROM u LEFT JOIN v CROSS JOIN t ON a", "FROM u LEFT JOIN v CROSS JOIN " + own + " ON a"},
      {"FROM t, u RIGHT JOIN v ON a", "FROM " + own + ", u RIGHT JOIN v ON a", Dialect::sqlite},
      {"FROM u t WHERE EXISTS (SELECT 1 FROM t)", "FROM u t WHERE EXISTS (SELECT 1 FROM " + own + ")"},
      {"FROM u NATURAL LEFT JOIN t USE INDEX (i) FOR UPDATE",
       "FROM u NATURAL LEFT JOIN (SELECT * FROM t AS sw_rows USE INDEX (i) WHERE (sw_rows.live) FOR UPDATE) AS t "
       "FOR UPDATE",
       Dialect::mysql},
  };
  const auto restrict_t = [](QueryEditor& editor) {
    const analysis::Syntax& syntax = editor.syntax();
    for (std::size_t index = 0; index < syntax.tables.size(); ++index) {
      if (syntax.tokens.source(syntax.tables[index].name) == "t") {
        editor.restrict_table(index, [](SqlWriter& out, const std::string& table) { out.append(table + ".live"); });
      }
    }
  };
  for (const Case& each : cases) {
    EXPECT_EQ(edited("SELECT * " + each.sql, each.dialect, restrict_t), "SELECT * " + each.expected);
  }
  const std::vector<std::pair<Dialect, std::string>> refused{
      {Dialect::postgresql, "TABLE t"},
      {Dialect::postgresql, "SELECT 1 FROM t x (live)"},
      {Dialect::sqlite, "SELECT t.rowid FROM u LEFT JOIN t USING (k)"},
      {Dialect::mysql, "DELETE t FROM u LEFT JOIN t USING (k)"},
      {Dialect::mysql, "UPDATE u LEFT JOIN t USING (k) SET t.n = 1"}};
  for (const auto& each : refused) {
    EXPECT_ERROR(Refusal, "no condition can be put on t", edited(each.second, each.first, restrict_t));
  }
}

TEST(QueryEditor, AddsAColumnToEveryRow) {
  const std::vector<Case> cases{
      {"(a) VALUES (?), (?) RETURNING a", "(a, c) VALUES (:1, :x), (:2, :x) RETURNING a"},
      {"(a) SELECT * FROM u", "(a, c) SELECT *, :x FROM u"},
      {"(a) WITH w AS (SELECT 1) SELECT a FROM w UNION ALL (SELECT (SELECT ?))",
       "(a, c) WITH w AS (SELECT 1) SELECT a, :x FROM w UNION ALL (SELECT (SELECT :1), :x)"},
      {"SET a = ?, b = 2", "SET a = :1, b = 2, c = :x", Dialect::mysql},
  };
  const auto add = [](QueryEditor& editor) { editor.add_column("c", editor.argument()); };
  for (const Case& each : cases) {
    EXPECT_EQ(edited("INSERT INTO t " + each.sql, each.dialect, add), "INSERT INTO t " + each.expected);
  }
  for (const std::string rest : {"VALUES (1)", "DEFAULT VALUES", "(a) TABLE u", "(a) SELECT 1 UNION VALUES (2)"}) {
    EXPECT_ERROR(Refusal, "lists its columns", edited("INSERT INTO t " + rest, Dialect::postgresql, add));
  }
}

/// Logs each write in its transaction, and answers one select by itself.
struct Auditor final : Interceptor {
  void start(const DataSources& sources, const Events& /*events*/, const Log& /*log*/) override {
    sources.with(0, "audit", [&](Database& database) { mode = database.query("SELECT mode FROM audit").at(0).at(0); });
  }

  Outcome intercept(Invocation& call, Next next) const override {
    if (call.statement().id == "audit.mode") {
      BufferedRows rows({"mode"}, {{mode}});
      call.sink()->consume(rows);
      return {};
    }
    if (call.statement().kind == StatementKind::select || call.explaining()) {
      call.choose_data_source("reports");
      call.note("not audited");
      return next(call);
    }
    Outcome outcome;
    call.database().atomically({}, [&] {
      outcome = next(call);
      call.database().run("INSERT INTO log VALUES (?, ?)", {outcome.affected_rows, call.database().in_transaction()});
    });
    return outcome;
  }

  Value mode;
};

TEST(PluginTester, StandsInForTheSessionAndTheDatabase) {
  using Sent = PluginTester::Sent;
  PluginTester tester(std::make_shared<Auditor>(), Dialect::mysql, [](const Sent& sent) -> PluginTester::Answer {
    if (sent.sql == "DELETE FROM locked") {
      throw DatabaseError(ErrorKind::deadlock, "a deadlock");
    }
    return {.affected_rows = 3, .labels = {"mode"}, .rows = {{"strict"}}};
  });

  const PluginTester::Result write = tester.run({.sql = "DELETE FROM t WHERE id = ?", .values = {7}});
  EXPECT_EQ(write.outcome.affected_rows, 3);
  EXPECT_EQ(write.sent,
            (std::vector<Sent>{{"DELETE FROM t WHERE id = ?", {7}}, {"INSERT INTO log VALUES (?, ?)", {3, true}}}));

  const PluginTester::Result answered = tester.run({.sql = "SELECT 1", .statement = "audit.mode"});
  EXPECT_TRUE(answered.sent.empty());
  EXPECT_EQ(answered.rows, std::vector<Row>{{"strict"}});

  EXPECT_ERROR(DatabaseError, "a deadlock", tester.run({.sql = "DELETE FROM locked"}));
  const PluginTester::Result explained = tester.run({.sql = "DELETE FROM locked", .explaining = true});
  EXPECT_EQ(explained.sent.size(), 1);
  EXPECT_EQ(explained.notes, std::vector<std::string>{"not audited"});
  EXPECT_EQ(explained.data_source, "reports");
}

TEST(PluginTester, RunsBuiltInsToo) {
  PluginTester tester(std::make_shared<SqlMarking>(Properties{}), Dialect::sqlite);
  EXPECT_EQ(tester.run({.sql = "SELECT 1", .session_tags = {{"a", "b"}}}).marks,
            "/*a='b',statement='test.statement'*/");
}

TEST(PluginTester, RunsAProtectorWithRules) {
  const auto protector = std::make_shared<DatabaseProtector>();
  protector->set_rule({.name = "few", .max_concurrent = 1, .max_rows_affected = 2});
  PluginTester tester(protector, Dialect::sqlite, [](const PluginTester::Sent& sent) {
    return PluginTester::Answer{.affected_rows = sent.values.at(0).as<std::int64_t>()};
  });
  const auto remove = [&](int rows) { return tester.run({.sql = "DELETE FROM t WHERE id < ?", .values = {rows}}); };
  EXPECT_EQ(remove(2).outcome.affected_rows, 2);
  EXPECT_ERROR(RuleRefusal, "few", remove(3));
  EXPECT_EQ(remove(1).outcome.affected_rows, 1);
}

}  // namespace
}  // namespace sqlweave
