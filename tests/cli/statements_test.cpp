#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/cli/workspace.hpp"
#include "tests/support/test_database.hpp"

namespace sqlweave::testing {
namespace {

using ::testing::IsNotSubstring;
using ::testing::IsSubstring;
using Arguments = std::vector<std::string>;

constexpr std::string_view items = R"(<mapper namespace="Item">
  <select id="search" resultType="map">
    SELECT id, note, sku FROM item
    <where>
      <if test="sku != null">AND sku = #{sku}</if>
    </where>
    ORDER BY id
  </select>
  <select id="values">SELECT <foreach collection="_parameter" item="v" separator=",">#{v}</foreach></select>
  <select id="pasted">SELECT ${text} FROM ${table}</select>
  <select id="exact" resultType="map">SELECT big, price FROM item WHERE price = #{price}</select>
  <select id="count" resultType="long">SELECT COUNT(*) AS n FROM item</select>
  <insert id="add" useGeneratedKeys="true" keyProperty="id">
    INSERT INTO item (sku, note, big, price) VALUES (#{sku}, #{note}, #{big}, #{price})
  </insert>
  <delete id="drop">DELETE FROM item <where><if test="sku != null">sku = #{sku}</if></where></delete>
  <update id="raise">UPDATE item SET price = price + #{by}</update>
  <select id="divide"><bind name="q" value="a / b"/>SELECT #{q}</select>
</mapper>)";

CommandResult render(Arguments arguments, const std::string& input = "") {
  Workspace workspace;
  workspace.write("item.xml", items);
  workspace.write("params.json", "\xEF\xBB\xBF[1,\r\n2]");
  arguments.insert(arguments.begin(), {"render", "--mapper", "item.xml"});
  return workspace.sqlweave(arguments, input);
}

std::string bound_values(const std::string& params, const std::string& input = "") {
  const CommandResult result = render({"values", "--params=" + params, "--format", "json"}, input);
  return result.status == 0 ? result.out.substr(result.out.find("\"params\"")) : result.err;
}

/// Checks the help of the command and of all that it lists, and returns how many those are.
int expect_examples(Workspace& workspace, const Arguments& command, const std::string& spelt) {
  Arguments arguments = command;
  arguments.emplace_back("--help");
  const CommandResult help = workspace.sqlweave(arguments);
  EXPECT_EQ(help.status, 0);
  EXPECT_PRED_FORMAT2(IsSubstring, "Examples:\n  " + spelt, help.out);
  int count = 1;
  for (std::size_t line = help.out.find('\n', help.out.find("Subcommands:"));
       line != std::string::npos && help.out[line + 1] == ' '; line = help.out.find('\n', line + 1)) {
    arguments.back() = help.out.substr(line + 3, help.out.find(' ', line + 3) - line - 3);
    count += arguments.back().empty() ? 0 : expect_examples(workspace, arguments, spelt + ' ' + arguments.back());
  }
  return count;
}

TEST(Usage, EveryCommandHasHelpWithExamples) {
  Workspace workspace;
  EXPECT_TRUE(workspace.sqlweave({"--version"}).out.starts_with("sqlweave 0."));
  EXPECT_GE(expect_examples(workspace, {}, "sqlweave"), 13);
}

TEST(Terminal, GetsColourButNothingFromCellsLabelsOrErrors) {
  Workspace workspace;
  workspace.write("item.xml", items);
  const auto show = [&](const std::string& sql, const char* format, const char* variable) {
    return workspace.on_terminal(
        {"run", "pasted", "--mapper=item.xml", "--url=sqlite::memory:", "--format", format,
         "--setting=substitution=raw", "--define=table=(SELECT 1)", "--params={\"text\": \"" + sql + "\"}"},
        {variable});
  };
  EXPECT_PRED_FORMAT2(IsSubstring, "\x1b[1mn\x1b[0m", show("1 AS n", "text", "TERM=xterm"));
  EXPECT_PRED_FORMAT2(IsNotSubstring, "\x1b", show("1 AS n", "text", "TERM=dumb"));
  for (const char* format : {"text", "json", "csv"}) {
    for (const char* sql : {R"('\u001b[2J\u009b\u202e' AS n)", R"(1 AS `\u001b]0;x\u0007`)", R"(`\u001b[2J`)"}) {
      const std::string shown = show(sql, format, "NO_COLOR=1");
      EXPECT_PRED_FORMAT2(IsSubstring, "1b", shown);
      EXPECT_EQ(shown.find_first_of("\x1b\x07\x9b\xae"), std::string::npos) << format << ' ' << sql;
    }
  }
}

TEST(Usage, AWrongCommandLineExitsWithTwo) {
  Workspace workspace;
  for (const Arguments& arguments : {Arguments{}, {"rendr"}, {"render"}, {"render", "search"}, {"check"}}) {
    const CommandResult result = workspace.sqlweave(arguments);
    EXPECT_EQ(result.status, 2) << result.err;
    EXPECT_EQ(result.out, "");
  }
  for (const char* option : {"--format=csv", "--one", "--params={", "--params={\"a\":1,\"a\":2}", "--setting=raw"}) {
    EXPECT_EQ(render({"search", option}).status, 2) << option;
  }
  EXPECT_EQ(render({"search", "--params=" + std::string(1000, '[')}).status, 2);
}

TEST(Usage, AFailureExitsWithOneAndSaysWhy) {
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"Item.serach"}, "did you mean 'Item.search'?"},
      {{"search", "--mapper", "gone.xml"}, "gone.xml"},
      {{"search", "--config", "gone.xml"}, "gone.xml"},
      {{"search", "--params", "@gone.json"}, "cannot read gone.json"},
      {{"search", "--setting", "substitution=rwa"}, "must be one of guarded, raw"},
      {{"pasted", "--params", R"({"text": "1; DROP TABLE item", "table": "t"})"}, "item.xml:10"},
  };
  for (const auto& [arguments, expected] : cases) {
    const CommandResult result = render(arguments);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.out, "");
    EXPECT_PRED_FORMAT2(IsSubstring, expected, result.err);
  }
}

TEST(Render, PrintsTidySqlAndItsParameters) {
  EXPECT_EQ(render({"search", "--params", R"({"sku": "A\u001b"})"}).out,
            "SELECT id, note, sku FROM item\nWHERE sku = ?\nORDER BY id\n-- 1: sku = \"A\\u001b\"\n");
}

TEST(Render, TakesSettingsAndDefines) {
  EXPECT_EQ(
      render({"pasted", "--params", R"({"text": "'a  b' + 1"})", "--setting=substitution=raw", "--define", "table=t"})
          .out,
      "SELECT 'a  b' + 1 FROM t\n");
}

TEST(Render, ParametersLoseNothing) {
  const std::string values = R"([-9223372036854775808, 18446744073709551615, 123456789012345678901234567890, )"
                             R"(0.1, 1234567890.123456789012345678, 1e-07, true, null, "库😀\u0000"])";
  EXPECT_EQ(bound_values(values), "\"params\": " + values + "}\n");
  EXPECT_EQ(bound_values(R"({"z": 1, "a": 2, "m": 3})"), "\"params\": [1, 2, 3]}\n");
}

TEST(Render, ANumberIsADoubleInExpressions) {
  EXPECT_EQ(render({"divide", "--params", R"({"a": 7.5, "b": 2})"}).out, "SELECT ?\n-- 1: q = 3.75\n");
  EXPECT_EQ(render({"divide", "--params", R"({"a": -0.2, "b": 3})"}).out, "SELECT ?\n-- 1: q = -0.06666666666666667\n");
}

TEST(Render, ReadsParametersFromAFileOrStandardInput) {
  EXPECT_EQ(bound_values("@params.json"), "\"params\": [1, 2]}\n");
  EXPECT_EQ(bound_values("-", "\xEF\xBB\xBF[3]\r\n"), "\"params\": [3]}\n");
}

TEST(Render, FillsInValuesForTheDatabaseOfTheUrl) {
  const auto filled = [](const char* url) {
    return render({"values", "--filled", url, "--params", R"([-1, 0.1, "it's  \\\n"])"});
  };
  EXPECT_EQ(filled("--url=mysql://nowhere/db").out, "SELECT (-1) , 0.1 , 'it''s  \\\\\\n';\n");
  EXPECT_EQ(filled("--url=postgresql://nowhere/db").out, "SELECT (-1) , 0.1 , E'it''s  \\\\\\n';\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "name the database with a URL", filled("--format=text").err);
  EXPECT_EQ(render({"search", "--filled", "--format=json", "--params", R"({"sku": "A"})"}).out,
            R"({"sql": "SELECT id, note, sku FROM item WHERE sku = 'A' ORDER BY id;", "params": []})"
            "\n");
}

class Commands : public DatabaseTest {
 protected:
  Commands() {
    workspace.write("item.xml", items);
    database.run("CREATE TABLE item (id " + database.generated_key() +
                 ", sku VARCHAR(40), note VARCHAR(40), big BIGINT, price " +
                 (dialect() == Dialect::sqlite ? "TEXT)" : "DECIMAL(30, 10))"));
  }

  CommandResult call(Arguments arguments) {
    arguments.insert(arguments.end(), {"--mapper", "item.xml", "--url", database.url()});
    return workspace.sqlweave(arguments);
  }

  void add(const char* sku, const Value& note) {
    database.run("INSERT INTO item (sku, note) VALUES (?, ?)", {sku, note});
  }

  Workspace workspace;
};
SQLWEAVE_ON_ALL_DATABASES(Commands);

TEST_P(Commands, RunWritesAndReadsNumbersExactly) {
  const std::string price = "12345678901234567890.0123456789";
  const std::string params = R"({"sku": "A", "big": 9007199254740993, "price": )" + price + "}";
  EXPECT_EQ(call({"run", "add", "--params", params, "--format", "json"}).out,
            "{\"count\": 1, \"keys\": {\"id\": 1}}\n");
  EXPECT_EQ(call({"run", "exact", "--params", params, "--format", "csv"}).out,
            "big,price\n9007199254740993," + price + "\n");
  if (dialect() != Dialect::sqlite) {
    EXPECT_EQ(call({"run", "raise", "--params", "0.1"}).status, 0);
    EXPECT_EQ(call({"run", "exact", "--params", "12345678901234567890.1123456789", "--format", "csv"}).out,
              "big,price\n9007199254740993,12345678901234567890.1123456789\n");
  }
  EXPECT_EQ(call({"run", "search", "--one", "--format", "json"}).out, "{\"rows\": [{\"id\": 1, \"sku\": \"A\"}]}\n");
  EXPECT_EQ(call({"run", "add", "--params", R"({"sku": "B"})"}).out, "1 row changed\nid = 2\n");
  EXPECT_EQ(call({"run", "count", "--params=null", "--format=json"}).out, "{\"rows\": [2]}\n");
  EXPECT_EQ(call({"run", "search", "--one"}).status, 1);
}

TEST_P(Commands, RunAlignsATableAndDisarmsControlCharacters) {
  EXPECT_EQ(call({"run", "search"}).out, "id  note  sku\n--  ----  ---\n(0 rows)\n");
  add("A", {});
  add("B", "杭州一号仓");
  add("\x1b[2J\n", "e\u0301");
  EXPECT_EQ(call({"run", "search"}).out,
            "id  note        sku\n"
            "--  ----------  -----------\n"
            " 1  NULL        A\n"
            " 2  杭州一号仓  B\n"
            " 3  e\u0301           \\u001b[2J\\n\n"
            "(3 rows)\n");
  EXPECT_EQ(call({"run", "count"}).out, "n\n-\n3\n(1 row)\n");
}

TEST_P(Commands, RunGivesAPageAndTheTotal) {
  for (const char* sku : {"A", "B", "C"}) {
    add(sku, {});
  }
  EXPECT_EQ(call({"run", "search", "--offset=1", "--limit=1"}).out,
            "id  note  sku\n--  ----  ---\n 2  NULL  B\n(1 row of 3)\n");
  EXPECT_EQ(call({"run", "search", "--offset=7", "--format=json"}).out, "{\"rows\": [], \"total\": 3}\n");
  EXPECT_PRED_FORMAT2(IsSubstring, "ORDER BY id LIMIT 2 OFFSET 0;",
                      call({"explain", "search", "--limit=2", "--filled"}).out);
  EXPECT_PRED_FORMAT2(IsSubstring, "LIMIT 9 OFFSET 10;",
                      call({"explain", "search", "--limit=09", "--offset=010", "--filled"}).out);
  EXPECT_EQ(call({"run", "search", "--limit=-1"}).status, 2);
  EXPECT_EQ(call({"run", "search", "--offset=99999999999999999999"}).status, 2);
  EXPECT_EQ(call({"run", "drop", "--limit=1", "--all-rows"}).status, 1);
}

TEST_P(Commands, RunWritesCsvWithoutFormulas) {
  add("=1+1", {});
  add(" @x", "");
  add("＝1", {});
  add("-2", "say \"a,b\"\n;=1");
  database.run("INSERT INTO item (id, sku) VALUES (-5, '\t+1')");
  EXPECT_EQ(call({"run", "search", "--format", "csv"}).out,
            "id,note,sku\n-5,,\"'\t+1\"\n1,,'=1+1\n2,\"\",' @x\n3,,'＝1\n4,\"say \"\"a,b\"\"\n;=1\",'-2\n");
}

TEST_P(Commands, RunRefusesToHitEveryRowUnlessTold) {
  add("A", {});
  const CommandResult refused = call({"run", "drop", "--params", "{}"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(refused.err.find('\n'), refused.err.size() - 1) << refused.err;
  EXPECT_EQ(call({"run", "drop", "--params", R"({"sku": "A"})", "--one"}).status, 1);
  EXPECT_EQ(call({"run", "drop", "--params", "{}", "--all-rows"}).out, "1 row changed\n");
}

TEST_P(Commands, ExplainShowsEachStepAndChangesNothing) {
  workspace.write("config.xml", "<configuration><plugins><plugin interceptor='SqlMarking'/></plugins></configuration>");
  add("A", {});
  Arguments arguments{"explain", "drop", "--params", R"({"sku": "A"})", "--config", "config.xml"};
  const std::string text = call(arguments).out;
  for (const char* part :
       {"Rendered\n    DELETE FROM item WHERE sku = ?\n    -- 1: sku = \"A\"\n", "SqlMarking: changed the SQL\n",
        "DatabaseProtector: no change\n", "1 statement would reach "}) {
    EXPECT_PRED_FORMAT2(IsSubstring, part, text);
  }
  arguments.emplace_back("--format=json");
  const auto statements = nlohmann::json::parse(call(arguments).out).at("statements");
  ASSERT_EQ(statements.size(), 1U);
  EXPECT_PRED_FORMAT2(IsSubstring, "Item.drop", statements[0].at("sql").get<std::string>());
  EXPECT_EQ(statements[0].at("params").dump(), "[\"A\"]");
  EXPECT_EQ(database.scalar("SELECT COUNT(*) FROM item"), Value(1));
}

TEST_P(Commands, CheckFindsAMisspeltColumnInAnOptionalBranchAndChangesNoData) {
  add("A", {});
  workspace.write("more.xml", R"(<mapper namespace="More">
    <delete id="all">DELETE FROM item</delete>
    <select id="typo">SELECT id FROM item <where><if test="a != null">AND skuu = #{a}</if></where></select>
    <insert id="add">INSERT INTO item (sku) VALUES ('x')</insert>
  </mapper>)");
  const CommandResult result = workspace.sqlweave({"check", "more.xml", "--url", database.url()});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(result.out.starts_with("more.xml:3: error: ")) << result.out;
  EXPECT_PRED_FORMAT2(IsSubstring, "skuu", result.out);
  EXPECT_PRED_FORMAT2(IsSubstring, "1 error, ", result.err);
  EXPECT_EQ(database.query("SELECT sku FROM item").size(), 1U);
  EXPECT_EQ(database.scalar("SELECT sku FROM item"), Value("A"));
}

TEST(Check, ReportsEveryProblemInAFolder) {
  Workspace workspace;
  workspace.write("m/a.xml",
                  "<mapper namespace='a'>\n<select id='s'>SELECT <include refid='b.colums'/></select>\n"
                  "<select id='t'>SELECT 1 <if test='a AND b'>, 2</if></select></mapper>");
  workspace.write("m/deep/b.xml", "<mapper namespace='b'><cache/><sql id='columns'>id</sql></mapper>");
  workspace.write("m/pom.xml", "<project/>");
  const CommandResult result = workspace.sqlweave({"check", "m"});
  EXPECT_EQ(result.status, 1);
  for (const char* part : {"m/a.xml:2: error: there is no <sql> fragment 'b.colums'; did you mean 'columns'?\n",
                           "m/a.xml:3: error: ", "m/deep/b.xml:1: note: <cache>"}) {
    EXPECT_PRED_FORMAT2(IsSubstring, part, result.out);
  }
  EXPECT_EQ(result.err, "2 errors, 0 warnings, 1 note\n");
  const auto first =
      nlohmann::json::parse(workspace.sqlweave({"check", "m", "--format=json"}).out).at("problems").at(0);
  EXPECT_EQ(first.at("file"), "m/a.xml");
  EXPECT_EQ(first.at("line"), 2);
  EXPECT_EQ(first.at("severity"), "error");
}

TEST(Check, TakesAConfigurationAndPassesWithOnlyNotes) {
  Workspace workspace;
  workspace.write("app/a.xml", "<mapper namespace='a'><select id='s'>SELECT 1</select></mapper>");
  workspace.write("app/config.xml",
                  "<configuration><settings><setting name='logImpl' value='SLF4J'/></settings>"
                  "<mappers><mapper resource='*.xml'/></mappers></configuration>");
  const CommandResult result = workspace.sqlweave({"check", "app/config.xml", "app"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "app/config.xml:1: note: the setting 'logImpl' has no effect: messages go to spdlog\n");
}

TEST(Check, FailsWhereThereIsNothingToCheck) {
  Workspace workspace;
  workspace.write("empty/notes.txt", "");
  EXPECT_EQ(workspace.sqlweave({"check", "empty"}).status, 1);
  EXPECT_EQ(workspace.sqlweave({"check", "gone"}).status, 1);
}

TEST(Errors, NeverShowThePasswordInAUrl) {
  Workspace workspace;
  workspace.write("item.xml", items);
  const CommandResult result =
      workspace.sqlweave({"run", "count", "--mapper=item.xml", "--url=jdbc:oracle:thin:app/hunter2@db"});
  EXPECT_EQ(result.status, 1);
  EXPECT_PRED_FORMAT2(IsNotSubstring, "hunter2", result.err);
  EXPECT_EQ(workspace.sqlweave({"run", "count", "--ulr", "mysql://app:hunter2@db/shop"}).err,
            "sqlweave: there is no option --ulr\nRun with --help for more information.\n");
}

}  // namespace
}  // namespace sqlweave::testing
