#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tests/mapper/dynamic/statement.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_database.hpp"

namespace sqlweave {
namespace {

using testing::Statement;

constexpr std::array dialects{Dialect::generic, Dialect::sqlite, Dialect::mysql, Dialect::postgresql};

struct Attempt {
  std::string_view body;
  Value a;
  Value b;
};

std::string outcome(const Attempt& attempt, Dialect dialect) {
  try {
    return Statement(attempt.body, {.dialect = dialect}).show({{"a", attempt.a}, {"b", attempt.b}});
  } catch (const Refusal& refusal) {
    return refusal.rule();
  }
}

constexpr std::string_view refused = "unsafe-substitution";

TEST(Guard, LetsOrdinaryUsesThrough) {
  const std::vector<std::pair<Attempt, std::string_view>> cases{
      {{"SELECT ${a} FROM ${b}", "id, 名称", "shop.t"}, "SELECT id, 名称 FROM shop.t"},
      {{"SELECT 1 ORDER BY t.${a}", "name desc nulls last, 2"}, "SELECT 1 ORDER BY t.name desc nulls last, 2"},
      {{"SELECT 1 ORDER BY ${a} ${b}", "t.order", "DESC"}, "SELECT 1 ORDER BY t.order DESC"},
      {{"SELECT 1 ORDER BY j->>'k' ${a}", "DESC"}, "SELECT 1 ORDER BY j->>'k' DESC"},
      {{"SELECT 1 WHERE x = 1 AND (${a} > ${b})", "qty", -1.5}, "SELECT 1 WHERE x = 1 AND (qty > -1.5)"},
      {{"SELECT 1 WHERE x = ${a}.id AND y = ${b}", "u", true}, "SELECT 1 WHERE x = u.id AND y = true"},
      {{"SELECT 1 WHERE x IN (SELECT ${a} FROM t_${b})", "id", "2024_01"},
       "SELECT 1 WHERE x IN (SELECT id FROM t_2024_01)"},
      {{"SELECT 1 WHERE d > now() - INTERVAL ${a} ${b}", 3, "DAY"}, "SELECT 1 WHERE d > now() - INTERVAL 3 DAY"},
      {{"CREATE TABLE ${a} LIKE ${b}", "t_1", "t"}, "CREATE TABLE t_1 LIKE t"},
      {{"CREATE TABLE ${a} (LIKE ${b})", "t_1", "t"}, "CREATE TABLE t_1 (LIKE t)"},
      {{"SELECT 5-${a} LIMIT ${b}", -3, "0, 10"}, "SELECT 5- -3 LIMIT 0, 10"},
      {{"INSERT INTO t (${a}) VALUES (${b}) ON DUPLICATE KEY UPDATE ${a} = VALUES(${a})", "c", 1},
       "INSERT INTO t (c) VALUES (1) ON DUPLICATE KEY UPDATE c = VALUES(c)"},
      {{"SELECT \"${a}\" /* ${b} */", "unit price", "report 7"}, "SELECT \"unit price\" /* report 7 */"},
      {{"SELECT '${a}${b}' ${missing}", "it'", "'s; --"}, "SELECT 'it''''s; --'"},
      {{"SELECT 1 WHERE x ${a ? '>= 1' : 'IS NULL'} ${b}", true, TrustedSql{"OR y = #{a}"}},
       "SELECT 1 WHERE x >= 1 OR y = ? [true]"},
  };
  for (const Dialect dialect : dialects) {
    for (const auto& [attempt, expected] : cases) {
      EXPECT_EQ(outcome(attempt, dialect), expected) << to_string(dialect);
    }
  }
}

TEST(Guard, RefusesWhatCouldChangeTheStatement) {
  const std::vector<Attempt> attempts{
      {"${a}", "VACUUM"},
      {"SELECT 1; ${a} ${b}", "", "VACUUM"},
      {"SELECT 1 ORDER BY ${a}", "id -- x"},
      {"SELECT 1 ORDER BY ${a}", "id # x"},
      {"SELECT 1 ORDER BY ${a}", "sleep(1)"},
      {"SELECT 1 ORDER BY ${a}", "id LIMIT 1"},
      {"SELECT 1 ORDER BY ${a}", "#{b}"},
      {"SELECT 1 ORDER BY ${a}", "\xEF\xBB\xBFNULL"},
      {"SELECT ${a} ${b} 2", "1.UNION", "ALL"},
      {"SELECT 1 FROM t ${a} ${b} 2", "UNION", "SELECT"},
      {"SELECT 1 FROM t ${a}${b} SELECT 2", "UNI", "ON"},
      {"SELECT 1 FROM ${a}", "t, secrets"},
      {"CREATE TABLE c AS SELECT 1 FROM t WHERE x LIKE ${a}", "x"},
      {"SELECT price_${a} FROM t", "1, secret"},
      {"SELECT price_${a} FROM t", -1},
      {"DELETE FROM t WHERE id = 1 ${a} ${b}", "OR", 1},
      {"DELETE FROM t WHERE id = ${a} ${b}", "", "id"},
      {"DELETE FROM t WHERE id = ${a}.${b}", "t", "id"},
      {"DELETE FROM t WHERE id = (${a})", "id"},
      {"DELETE FROM t WHERE id = 0 + abs(${a})", "id"},
      {"DELETE FROM t WHERE id = /* c */ ${a}", "1-1"},
      {"DELETE FROM t WHERE id BETWEEN 1 AND ${a}", "id"},
      {"DELETE FROM t WHERE id IS NOT DISTINCT FROM ${a}", "id"},
      {"DELETE FROM t WHERE id NOT IN (1, ${a})", "id"},
      {"DELETE FROM t WHERE sku LIKE ${a}", "sku"},
      {"DELETE FROM t <where>id = ${a}<if test='true'>AND b</if></where>", "id "},
      {"DELETE FROM t WHERE id = ${a}", "#{b}"},
      {"DELETE FROM t WHERE id = #{b}${a}", 1},
      {"SELECT 1 -${a}- 1", ""},
      {"SELECT 1 /${a}* 2", ""},
      {"SELECT 1 /* *${a} */", "/ , 2"},
      {"SELECT 1 /* ${a}${b} */", "*", "/ , 2"},
      {"SELECT 1 /* ${a}/ , 2 -- */", "*"},
      {"SELECT 1 /*! ${a} */", ", secret"},
      {"SELECT 1 /*${a} */", "! , secret"},
      {"SELECT 1 -- ${a}\n", "\n, 2"},
      {"SELECT 1 -- ${a}\n", "\r, 2"},
      {"SELECT '${a}'", std::string("a\0b", 3)},
      {"SELECT x'${a}'", "' OR '"},
      {"SELECT `${a}`", "a` FROM secrets -- "},
      {"SELECT [${a}]", "a] FROM secrets -- "},
      {"SELECT $$ ${a} $$", "$$, secret, $$"},
      {"SELECT #{${a}}", "b,mode=OUT"},
  };
  for (const Dialect dialect : dialects) {
    for (const Attempt& attempt : attempts) {
      EXPECT_EQ(outcome(attempt, dialect), refused)
          << attempt.body << " with " << to_string(attempt.a) << " on " << to_string(dialect);
    }
  }
}

TEST(Guard, EscapesAsEachDatabaseReads) {
  const Attempt backslash{"SELECT '${a}'", R"(\' OR 1)"};
  EXPECT_EQ(outcome(backslash, Dialect::mysql), R"(SELECT '\\'' OR 1')");
  EXPECT_EQ(outcome(backslash, Dialect::sqlite), R"(SELECT '\'' OR 1')");
  EXPECT_EQ(outcome(backslash, Dialect::postgresql), R"(SELECT '\'' OR 1')");
  EXPECT_EQ(outcome(backslash, Dialect::generic), refused);
  EXPECT_EQ(outcome({"SELECT \"${a}\"", "a\"b"}, Dialect::mysql), R"(SELECT "a""b")");
  EXPECT_EQ(outcome({"SELECT 1 # ${a}", "\n, 2"}, Dialect::mysql), refused);
  EXPECT_EQ(outcome({"SELECT E'${a}'", backslash.a}, Dialect::postgresql), R"(SELECT E'\\'' OR 1')");
  EXPECT_EQ(outcome({"SELECT E'x'\n'${a}'", backslash.a}, Dialect::postgresql), refused);
  EXPECT_EQ(outcome({"SELECT ${b}'${a}'", backslash.a, "E"}, Dialect::postgresql), refused);
}

TEST(Guard, SaysWhereAndWhatToDoButNotTheText) {
  EXPECT_ERROR(Refusal,
               "t.xml:2: t.s: ${id}: refused (unsafe-substitution): where a value belongs it takes only a number; bind "
               "a value with #{}",
               Statement("DELETE FROM t\nWHERE id = ${id}").render("1 OR 1"));
}

class GuardOnDatabase : public testing::DatabaseTest {
 protected:
  std::string hostile_text() {
    static constexpr std::array pieces{
        "'",  "\"", "`", "\\", "--", " ", "#", "/*", "*/",           "*",      "/",    "!",    "$$", ";",
        "\n", "\r", "?", "-",  ",",  "1", "E", "OR", "UNION SELECT", "secret", "#{a}", "${a}", "é",  "]"};
    std::string text;
    for (auto count = random_() % 5; count > 0; --count) {
      text += pieces.at(random_() % pieces.size());
    }
    return text;
  }

 private:
  std::mt19937 random_{7};
};
SQLWEAVE_ON_ALL_DATABASES(GuardOnDatabase);

TEST_P(GuardOnDatabase, TextInAStringComesBackUnchanged) {
  const char* other = dialect() == Dialect::mysql ? "SELECT \"${a}|${b}\"" : "SELECT E'${a}|${b}'";
  for (const char* body : {"SELECT '${a}|${b}'", dialect() == Dialect::sqlite ? "SELECT '${a}' || '|${b}'" : other}) {
    const Statement statement(body, {.dialect = dialect()});
    for (int round = 0; round < 300; ++round) {
      const Value parameter{{"a", hostile_text()}, {"b", hostile_text()}};
      ASSERT_EQ(to_string(database.scalar(statement.render(parameter).sql())),
                to_string(parameter["a"]) + "|" + to_string(parameter["b"]));
    }
  }
}

TEST_P(GuardOnDatabase, TextInACommentIsRefusedOrHasNoEffect) {
  int admitted = 0;
  for (const char* body : {"SELECT 7 /*${a}${b}*/", "SELECT 7 /* ${a}/ ${b} */", "SELECT 7 -- ${a} ${b}\n"}) {
    const Statement statement(body, {.dialect = dialect()});
    for (int round = 0; round < 300; ++round) {
      try {
        const std::string sql = statement.render({{"a", hostile_text()}, {"b", hostile_text()}}).sql();
        ASSERT_EQ(to_string(database.scalar(sql)), "7") << sql;
        ++admitted;
      } catch (const Refusal& refusal) {
        ASSERT_EQ(refusal.rule(), refused);
      }
    }
  }
  EXPECT_GT(admitted, 100);
}

}  // namespace
}  // namespace sqlweave
