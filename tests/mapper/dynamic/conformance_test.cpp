#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/mapper/dynamic/statement.hpp"
#include "tests/support/printers.hpp"

namespace sqlweave {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view folder = "tests/data/conformance/";

Value to_value(const Json& json) {
  if (json.is_structured()) {
    Value value = json.is_array() ? Value::list() : Value::map();
    for (const auto& entry : json.items()) {
      (json.is_array() ? value.items().emplace_back() : value.entry(entry.key())) = to_value(entry.value());
    }
    return value;
  }
  if (json.is_number()) {
    return json.is_number_float() ? Value(json.get<double>()) : Value(json.get<std::int64_t>());
  }
  return json.is_null() ? Value() : json.is_boolean() ? Value(json.get<bool>()) : Value(json.get<std::string>());
}

/// Spaces count only between words.
std::string tokens_of(const std::string& sql) {
  std::string spaced;
  for (const char c : sql) {
    spaced += text::is_word_char(c) ? std::string{c} : std::string{' ', c, ' '};
  }
  return testing::squeezed(spaced);
}

std::pair<std::string, Value> render(const Json& test) {
  const Json settings = test.value("settings", Json::object());
  const LoadOptions options{
      .settings = {.substitution = settings.contains("substitution") ? Substitution::guarded : Substitution::raw,
                   .nullable_on_for_each = settings.value("nullableOnForEach", false)},
      .database_id = test.value("database_id", "")};
  std::vector<MapperSource> sources;
  for (const Json& file : test["mappers"]) {
    sources.push_back({std::string(folder) + file.get<std::string>()});
  }
  Problems problems;
  const StatementCatalog catalog = load_mappers(sources, options, problems);
  if (std::any_of(problems.begin(), problems.end(),
                  [](const Problem& one) { return one.severity == Severity::fatal; })) {
    throw ConfigError(problems);
  }
  BoundSql bound;
  catalog.at(test["statement"].get<std::string>()).source->render(to_value(test["params"]).view(), bound);
  Value values = Value::list();
  for (const ParameterMapping& mapping : bound.parameter_mappings()) {
    values.items().push_back(mapping.value);
  }
  return {tokens_of(bound.sql()), values};
}

TEST(Conformance, RendersWhatMyBatisRenders) {
  std::ifstream cases(std::string(folder) + "render.jsonl");
  int count = 0;
  for (std::string line; std::getline(cases, line); ++count) {
    const Json test = Json::parse(line);
    const Json& expected = test["expect"];
    SCOPED_TRACE(test["name"].get<std::string>());
    try {
      const auto [sql, values] = render(test);
      EXPECT_EQ(sql, tokens_of(expected.value("sql", "an error")));
      EXPECT_EQ(values, to_value(expected.value("params", Json::array())));
    } catch (const Error& error) {
      EXPECT_TRUE(expected.contains("error")) << error.what();
    }
  }
  EXPECT_GT(count, 300);
}

}  // namespace
}  // namespace sqlweave
