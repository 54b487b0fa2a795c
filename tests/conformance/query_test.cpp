// The answers that MyBatis 3.5.19 gave on SQLite, asked for through the public API on every database.
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/conformance/shop_database.hpp"
#include "tests/support/json_value.hpp"
#include "tests/support/test_factory.hpp"

namespace sqlweave::testing {
namespace {

using Json = nlohmann::ordered_json;

struct NotPortable {
  std::string_view name;
  Dialect dialect;
  std::string_view reason;
};

constexpr std::array not_portable{
    NotPortable{"select_key/after-is-the-default", Dialect::mysql, "last_insert_rowid() is SQLite's"},
    NotPortable{"select_key/after-is-the-default", Dialect::postgresql, "last_insert_rowid() is SQLite's"},
    NotPortable{"select_key/two-properties", Dialect::mysql, "|| means OR, not concatenation"},
};

struct Case {
  Json json;
  Dialect dialect;

  [[nodiscard]] std::string name() const { return json.at("name"); }
};

void PrintTo(const Case& test, std::ostream* out) { *out << test.name(); }

std::vector<Case> portable_cases() {
  std::vector<Case> cases;
  std::istringstream lines(read_file(conformance_folder + "query.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    for (const Dialect dialect : {Dialect::sqlite, Dialect::mysql, Dialect::postgresql}) {
      const Case test{Json::parse(line), dialect};
      if (std::none_of(not_portable.begin(), not_portable.end(), [&](const NotPortable& other) {
            return other.dialect == dialect && other.name == test.name();
          })) {
        cases.push_back(test);
      }
    }
  }
  return cases;
}

std::string test_name(const ::testing::TestParamInfo<Case>& info) {
  std::string name = info.param.name() + "_" + std::string(to_string(info.param.dialect));
  std::replace_if(name.begin(), name.end(), [](char c) { return c == '/' || c == '-'; }, '_');
  return name;
}

SessionFactory factory_for(const Json& test, const TestDatabase& database) {
  SessionFactoryBuilder builder;
  builder.url(database.url()).logger(silent_logger()).setting("substitution", "raw");
  for (const Json& mapper : test.at("mappers")) {
    builder.mappers(conformance_folder + mapper.get<std::string>());
  }
  const Json settings = test.value("settings", Json::object());
  for (const auto& [name, value] : settings.items()) {
    builder.setting(name, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return builder.build();
}

Value select(Session& session, const Json& step) {
  const std::string statement = step.at("statement");
  const Value params = to_value(step.at("params"));
  if (!step.value("one", false)) {
    return Value::list(session.select_list<Value>(statement, params));
  }
  const std::optional<Value> one = session.select_one<Value>(statement, params);
  return one ? Value::list(Value::List(1, *one)) : Value::list();
}

void check_write(Session& session, const Json& step) {
  const Json& expect = step.at("expect");
  Value params = to_value(step.at("params"));
  const WriteResult written = session.update(step.at("statement").get<std::string>(), params);
  EXPECT_EQ(written.count, expect.at("count").get<std::int64_t>());
  if (expect.contains("keys")) {
    EXPECT_EQ(written.keys, to_value(expect.at("keys")));
  }
}

void check_step(const SessionFactory& factory, Session& session, const Json& step) {
  const Json& expect = step.at("expect");
  const std::string statement = step.at("statement");
  SCOPED_TRACE(statement);
  if (expect.contains("rows")) {
    EXPECT_EQ(select(session, step), to_value(expect.at("rows")));
  } else if (expect.contains("count")) {
    check_write(session, step);
  } else if (factory.statements()->at(statement).kind == StatementKind::select) {
    EXPECT_THROW(select(session, step), Error) << expect.at("error");
  } else {
    Value params = to_value(step.at("params"));
    EXPECT_THROW(session.update(statement, params), Error) << expect.at("error");
  }
}

class Query : public ::testing::TestWithParam<Case> {};
INSTANTIATE_TEST_SUITE_P(, Query, ::testing::ValuesIn(portable_cases()), test_name);

TEST_P(Query, AnswersAsMyBatisDoes) {
  TestDatabase database(GetParam().dialect);
  create_shop(database);
  const SessionFactory factory = factory_for(GetParam().json, database);
  Session session = factory.open_session();
  for (const Json& step : GetParam().json.at("steps")) {
    check_step(factory, session, step);
  }
}

}  // namespace
}  // namespace sqlweave::testing
