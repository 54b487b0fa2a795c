#include <functional>
#include <sqlweave/mapper/example.hpp>

#include "tests/support/expect_error.hpp"
#include "tests/support/test_factory.hpp"

namespace sqlweave::testing {
namespace {

struct Part {
  std::int64_t id = 0;
  std::optional<std::string> part_no;
  std::optional<int> weight;
};
SQLWEAVE_FIELDS(Part, id, part_no, weight)

struct PartMapper {
  Query<std::vector<Part>(const Example&)> select_by_example;
  Query<std::vector<std::optional<int>>(const Example&)> select_weights;
  Query<std::int64_t(const Example&)> count_by_example;
  Command<int(const Example&)> delete_by_example;
  Command<int(const Part&, const Example&), "row", "example"> update_by_example_selective;
  Command<int(const Part&, const Example&), "record", "example"> update_by_example;
};
SQLWEAVE_MAPPER(PartMapper, "com.acme.dao.PartMapper", select_by_example, select_weights, count_by_example,
                delete_by_example, update_by_example_selective, update_by_example)

class Examples : public DatabaseTest {
 protected:
  Examples() {
    database.run(
        "CREATE TABLE part (id BIGINT PRIMARY KEY, part_no VARCHAR(20) NOT NULL, weight INTEGER);"
        "INSERT INTO part VALUES (1, 'BOLT', 10), (2, 'NUT', 10), (3, 'O''RING', 30), (4, 'PIN', NULL)");
  }

  /// The ids that match, as one number: 134 for 1, 3 and 4.
  [[nodiscard]] std::int64_t ids(Example example) const {
    if (example.order_by_clause.is_null()) {
      example.order_by_clause = "id";
    }
    std::int64_t digits = 0;
    for (const Part& part : parts.select_by_example(example)) {
      digits = (digits * 10) + part.id;
    }
    return digits;
  }

  PartMapper parts =
      builder_for(database).mappers("tests/data/typed/part_by_example.xml").build().open_session().mapper<PartMapper>();
};
SQLWEAVE_ON_ALL_DATABASES(Examples);

TEST_P(Examples, EachConditionSelectsItsRows) {
  const std::vector<std::pair<Criteria, std::int64_t>> cases{
      {Criteria{}, 1234},
      {Criteria{}.is_null("weight"), 4},
      {Criteria{}.is_not_null("part.weight"), 123},
      {Criteria{}.equal("part_no", "O'RING"), 3},
      {Criteria{}.equal("part_no", "x' OR '1' = '1"), 0},
      {Criteria{}.not_equal("id", 2), 134},
      {Criteria{}.less("id", 2), 1},
      {Criteria{}.less_or_equal("id", 2), 12},
      {Criteria{}.greater("id", 2), 34},
      {Criteria{}.greater_or_equal("id", 2), 234},
      {Criteria{}.like("part_no", "%T"), 12},
      {Criteria{}.not_like("part_no", "%T"), 34},
      {Criteria{}.between("id", 2, 3), 23},
      {Criteria{}.not_between("id", 2, 3), 14},
      {Criteria{}.in("id", {1, 4}), 14},
      {Criteria{}.in("id", {3}), 3},
      {Criteria{}.in("part_no", {"NUT", "PIN"}), 24},
      {Criteria{}.not_in("id", std::vector{1, 4}), 23},
      {Criteria{}.in("id", std::vector<int>{}), 0},
      {Criteria{}.not_in("id", std::vector<int>{}), 1234},
      {Criteria{}.equal(TrustedSql{"lower(part_no)"}, "nut"), 2},
      {Criteria{}.sql({"id = 1 OR id = 3"}).equal("weight", 30), 3},
  };
  for (std::size_t index = 0; index < cases.size(); ++index) {
    EXPECT_EQ(ids({.ored_criteria = {cases[index].first}}), cases[index].second) << "case " << index;
  }
}

TEST_P(Examples, CriteriaAreAlternatives) {
  Example example;
  Criteria& first = example.where().equal("weight", 10);
  example.or_where();
  example.or_where().is_null("weight");
  first.greater("id", 1);
  EXPECT_EQ(ids(example), 24);
  EXPECT_EQ(parts.count_by_example(example), 2);
}

TEST_P(Examples, SortLimitAndDropDuplicates) {
  EXPECT_EQ(ids({.order_by_clause = "part_no DESC, id", .limit = 3}), 432);
  EXPECT_EQ(ids({.order_by_clause = TrustedSql{"abs(id - 3), id"}}), 3241);
  EXPECT_EQ(parts.select_weights({}).size(), 4);
  EXPECT_EQ(parts.select_weights({.distinct = true}).size(), 3);
}

TEST_P(Examples, UpdateAndDelete) {
  Example light;
  light.where().equal("weight", 10);
  EXPECT_EQ(parts.update_by_example_selective({.weight = 11}, light), 2);
  Example pin;
  pin.where().equal("part_no", "PIN");
  EXPECT_EQ(parts.update_by_example({.part_no = "PEG", .weight = 11}, pin), 1);
  Example changed;
  changed.where().equal("weight", 11);
  EXPECT_EQ(parts.delete_by_example(changed), 3);
  EXPECT_EQ(ids({}), 3);
}

TEST_P(Examples, NeverWriteEveryRowByAccident) {
  Example empty;
  EXPECT_ERROR(Refusal, "all_rows", parts.delete_by_example(empty));
  empty.where();
  EXPECT_ERROR(Refusal, "all_rows", parts.update_by_example_selective({.weight = 1}, empty));
  empty.where().not_in("id", std::vector<int>{});
  EXPECT_ERROR(Refusal, "all_rows", parts.delete_by_example(empty));
  EXPECT_EQ(parts.delete_by_example(empty, {.all_rows = true}), 4);
}

TEST_P(Examples, GuardTheSortOrder) {
  EXPECT_ERROR(Refusal, "${orderByClause}", ids({.order_by_clause = "id; DELETE FROM part"}));
  EXPECT_ERROR(Refusal, "${orderByClause}", ids({.order_by_clause = "(SELECT 1)"}));
}

TEST(Example, TakesOnlyNamesAsColumns) {
  for (const char* column : {"", "1", "id = 1 OR id", "id--", "\"id\"", "'a'", "true", "current_user", "a.", "#{id}"}) {
    EXPECT_ERROR(Refusal, "TrustedSql", Criteria{}.equal(column, 1)) << column;
  }
  EXPECT_EQ(Criteria{}.equal(std::string("t.数量"), 1).criteria[0].condition.text, "t.数量 =");
}

TEST(Example, RefusesValuesThatCannotMatch) {
  EXPECT_ERROR(UsageError, "use is_null", Criteria{}.equal("id", std::optional<int>{}));
  EXPECT_ERROR(UsageError, "use is_null", Criteria{}.not_in("id", {1, nullptr}));
  EXPECT_ERROR(UsageError, "give a single value", Criteria{}.equal("id", std::vector{1}));
  EXPECT_ERROR(UsageError, "takes a list", Criteria{}.in("id", 7));
}

}  // namespace
}  // namespace sqlweave::testing
