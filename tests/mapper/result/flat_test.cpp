#include <map>
#include <optional>
#include <variant>

#include "tests/mapper/result/reading.hpp"

namespace sqlweave::testing {
namespace {

struct Price {
  Decimal amount;
  std::optional<std::string> currency;
};
SQLWEAVE_FIELDS(Price, amount, currency)

struct Item {
  int id = 0;
  std::optional<std::string> sold_by = "nobody";
  std::optional<Price> price;
};
SQLWEAVE_FIELDS(Item, id, sold_by, price)

struct Book {
  int id = 0;
  int pages = 0;
};
SQLWEAVE_FIELDS(Book, id, pages)

class FlatRows : public Reading {};

TEST_F(FlatRows, MatchFieldsInAnySpellingAndLeaveTheRest) {
  load_type("shop.Item");
  EXPECT_EQ(shown<Item>({{"other", "SOLDBY", "Id"}, {{1, "a", 7}, {2, null, 8}}}),
            "[{id=7, sold_by=a, price=null}, {id=8, sold_by=null, price=null}]");
  EXPECT_EQ(shown<Item>({{"id"}, {Row{7}}}), "[{id=7, sold_by=nobody, price=null}]");
}

TEST_F(FlatRows, TakeTheFirstOfTwoColumnsForOneField) {
  load_type("shop.Book");
  EXPECT_EQ(shown<Book>({{"id", "id", "ID"}, {{1, 2, 3}}}), "[{id=1, pages=0}]");
}

TEST_F(FlatRows, NameTheColumnThatDoesNotFit) {
  load_type("shop.Book");
  EXPECT_ERROR(MappingError, "column 'PAGES' into Book::pages: NULL", read<Book>({{"id", "PAGES"}, {{1, null}}}));
  EXPECT_ERROR(MappingError, "column 'pages' into Book::pages", read<Book>({{"pages"}, {Row{2.5}}}));
  EXPECT_ERROR(MappingError, "column 'id'", read<Book>({{"id"}, {Row{std::int64_t{1} << 40}}}));
}

TEST_F(FlatRows, RefuseAResultThatMatchesNoFieldEvenWithoutRows) {
  load_type("shop.Book");
  EXPECT_ERROR(MappingError, "columns (a, b) is mapped to a field of Book", read<Book>({{"a", "b"}, {}}));
  EXPECT_ERROR(MappingError, "field of Book", read<std::optional<Book>>({{"a"}, {Row{1}}}));
}

TEST_F(FlatRows, OfNullsAreNullWhereTheTypeAllows) {
  load_type("shop.Book");
  const Table nulls{{"id", "pages"}, {{null, null}}};
  EXPECT_EQ(shown<std::optional<Book>>(nulls), "[null]");
  EXPECT_EQ(shown(nulls), "[null]");
  EXPECT_ERROR(MappingError, "column 'id'", read<Book>(nulls));
  EXPECT_EQ(shown<Item>({{"sold_by"}, {Row(1)}}), "[{id=0, sold_by=null, price=null}]");
}

TEST_F(FlatRows, NestDottedLabels) {
  load_type("shop.Item");
  const std::vector<std::string> labels{"id", "price.currency", "price.amount"};
  EXPECT_EQ(shown<Item>({labels, {{1, null, "2.50"}, {2, null, null}}}),
            "[{id=1, sold_by=nobody, price={amount=2.50, currency=null}}, {id=2, sold_by=nobody, price=null}]");
  EXPECT_ERROR(MappingError, "column 'price.amount'", read<Item>({labels, {{1, "EUR", null}}}));
  EXPECT_EQ(shown({labels, {{1, null, 2}, {2, null, null}}}), "[{id=1, price={amount=2}}, {id=2}]");
}

TEST_F(FlatRows, KeepALabelThatIsAnExpression) {
  load_type("map");
  EXPECT_EQ(read({{"SUM(o.total)", "1.5"}, {{3, 4}}}).at(0), (Value{{"SUM(o.total)", 3}, {"1.5", 4}}));
}

TEST_F(FlatRows, FillStandardMaps) {
  load_type("map");
  using Counts = std::map<std::string, int>;
  EXPECT_EQ(read<Counts>({{"a", "b"}, {{1, null}}}).at(0), (Counts{{"a", 1}}));
}

TEST_F(FlatRows, ConvertAValueToAScalarResultType) {
  const std::vector<std::tuple<std::string, Value, Value>> cases{
      {"_int", "12", 12},
      {"java.lang.Long", Decimal{"12"}, 12},
      {"String", 12, "12"},
      {"String", 3.0, "3.0"},
      {"double", 2, 2.0},
      {"java.math.BigDecimal", "0.10", Decimal{"0.10"}},
      {"boolean", 3, true},
      {"boolean", 0, false},
      {"object", 2.5, 2.5},
      {"java.time.LocalDate", "2024-02-29", Date{std::chrono::year{2024} / 2 / 29}},
      {"com.acme.String", 1, Value{{"a", 1}, {"b", 9}}},
  };
  for (const auto& [type, cell, expected] : cases) {
    load_type(type);
    EXPECT_EQ(read({{"a", "b"}, {{cell, 9}}}).at(0), expected) << type;
  }
  load_type("int");
  EXPECT_ERROR(MappingError, "column 'a'", read({{"a"}, {Row{2.5}}}));
}

TEST_F(FlatRows, GiveAScalarOnlyWhereOneColumnIsMeant) {
  load_type("boolean");
  EXPECT_EQ(shown<std::optional<bool>>({{"n", "other"}, {{5, 1}, {null, 1}}}), "[true, null]");
  load_type("map");
  EXPECT_EQ(read<int>({{"n"}, {Row{5}}}), std::vector{5});
  EXPECT_ERROR(MappingError, "2 columns", read<int>({{"a", "b"}, {{1, 2}}}));
}

TEST_F(FlatRows, FollowAWindowAcrossResultsOfOneShape) {
  load_type("int");
  const Table first{{"n"}, {Row{1}, Row{2}}};
  const Table second{{"n"}, {Row{3}, Row{4}}};
  EXPECT_EQ(read_all<int>({first, {{"other"}, {Row{9}}}, second}), (std::vector{1, 2, 3, 4}));
  window = {.offset = 1, .limit = 2};
  EXPECT_EQ(read_all<int>({first, second}), (std::vector{2, 3}));
  EXPECT_EQ(stream<int>({{"n"}, {Row{1}, Row{2}, Row{3}, Row{4}}}), (std::vector{2, 3}));
  EXPECT_TRUE(result::one_result_per_row(statement()));
}

TEST_F(FlatRows, ReportAPropertyThatTheStructLacks) {
  load_maps("<resultMap id='r' type='Book'><result property='page' column='n'/></resultMap>");
  EXPECT_ERROR(MappingError, "result map m.r at m.xml:1: 'page' is not a field of Book; did you mean 'pages'?",
               read<Book>({{"id"}, {}}));
}

TEST_F(FlatRows, NeverAutoMapOntoAMappedProperty) {
  load_maps("<resultMap id='r' type='Book'><result property='ID' column='absent'/></resultMap>");
  EXPECT_EQ(shown<Book>({{"id", "pages"}, {{1, 2}}}), "[{id=0, pages=2}]");
}

TEST_F(FlatRows, PassConstructorArgumentsByNameOrPosition) {
  load_maps(R"(<resultMap id="r" type="Book">
    <constructor><idArg column="a" javaType="int"/><arg column="b" javaType="int"/></constructor></resultMap>)");
  EXPECT_EQ(shown<Book>({{"b", "a"}, {{2, 1}}}), "[{id=1, pages=2}]");
  EXPECT_EQ(shown({{"b", "a", "c"}, {{2, 1, 3}, {null, null, 3}}}), "[{a=1, b=2, c=3}, null]");
  EXPECT_ERROR(MappingError, "no column 'b'", read<Book>({{"a"}, {}}));

  load_maps(R"(<resultMap id="r" type="Book">
    <constructor><arg column="a" name="pages"/><idArg column="b" name="id"/></constructor></resultMap>)");
  EXPECT_EQ(shown<Book>({{"b", "a"}, {{2, 1}}}), "[{id=2, pages=1}]");

  load_maps(R"(<resultMap id="r" type="Book">
    <constructor><arg column="a"/><arg column="a"/><arg column="a"/></constructor></resultMap>)");
  EXPECT_ERROR(MappingError, "Book has only 2 fields", read<Book>({{"a"}, {}}));
}

TEST_F(FlatRows, GoThroughTypeHandlers) {
  const std::string map = R"(<resultMap id="r" type="Book">
    <result property="pages" column="sheets" typeHandler="com.acme.Sheets"/></resultMap>)";
  load_maps(map);
  EXPECT_ERROR(MappingError, "com.acme.Sheets", read<Book>({{"id", "sheets"}, {}}));
  EXPECT_EQ(shown<Book>({{"id"}, {Row{1}}}), "[{id=1, pages=0}]");

  extensions.type_handlers["Sheets"].from_database = [](const ValueView& cell) {
    return Value(cell.is_null() ? -1 : 2 * convert<int>(cell));
  };
  load_maps(map);
  EXPECT_EQ(shown({{"sheets"}, {Row{4}, Row(1)}}), "[{pages=8}, {pages=-1}]");
  EXPECT_ERROR(MappingError, "column 'sheets'", read<Book>({{"sheets"}, {Row{"many"}}}));
}

class Discriminators : public Reading {};

TEST_F(Discriminators, ChooseAVariantsAlternativeByName) {
  load_maps(R"(<resultMap id="r" type="shop.Thing"><id property="id" column="k"/>
    <discriminator column="kind" javaType="int">
      <case value="1" resultType="shop.Thing$Book"/><case value="null" resultType="shop.Item"/>
    </discriminator></resultMap>)");
  using Thing = std::variant<Item, Book>;
  const std::vector<std::string> labels{"k", "kind", "pages"};
  EXPECT_EQ(shown<Thing>({labels, {{1, "1", 30}, {2, null, null}}}),
            "[{id=1, pages=30}, {id=2, sold_by=nobody, price=null}]");
  EXPECT_ERROR(MappingError, "a row is a 'Thing'", read<std::optional<Thing>>({labels, {{1, 2, 30}}}));
  EXPECT_ERROR(MappingError, "no column 'kind'; did you mean 'kinds'?", read({{"k", "kinds"}, {}}));
}

TEST_F(Discriminators, ChainAndStopAtACycle) {
  load_maps(R"(
    <resultMap id="r" type="map" autoMapping="false"><result property="first" column="a"/>
      <discriminator column="a" javaType="int"><case value="1" resultMap="second"/></discriminator></resultMap>
    <resultMap id="second" type="map" autoMapping="false"><result property="second" column="b"/>
      <discriminator column="b" javaType="int"><case value="1" resultMap="r"/></discriminator></resultMap>)");
  EXPECT_EQ(shown({{"a", "b"}, {{0, 1}, {1, 0}, {1, 1}}}), "[{first=0}, {second=0}, {first=1}]");
}

TEST_F(Discriminators, SpellADoubleAsJavaDoes) {
  load_maps(R"(<resultMap id="r" type="map" autoMapping="false"><discriminator column="a" javaType="double">
    <case value="1.0"><result property="hit" column="a"/></case></discriminator></resultMap>)");
  EXPECT_EQ(shown({{"a"}, {{1}}}), "[{hit=1}]");
}

TEST_F(Discriminators, LetACaseOverrideAPropertyUnlessItsColumnIsNull) {
  load_maps(R"(<resultMap id="r" type="Book"><result property="pages" column="a"/>
    <discriminator column="a" javaType="int"><case value="1"><result property="pages" column="b"/></case>
    </discriminator></resultMap>)");
  EXPECT_EQ(shown<Book>({{"a", "b"}, {{1, 5}, {1, null}}}), "[{id=0, pages=5}, {id=0, pages=1}]");
}

}  // namespace
}  // namespace sqlweave::testing
