// The conformance cases' nested result maps, read into structs.
#include <memory>
#include <optional>
#include <variant>

#include "tests/conformance/shop_database.hpp"
#include "tests/support/expect_error.hpp"
#include "tests/support/test_factory.hpp"

namespace sqlweave::testing {
namespace {

struct Person {
  int id = 0;
  std::string name;
  bool operator==(const Person&) const = default;
};
SQLWEAVE_FIELDS(Person, id, name)

struct Parties {
  int id = 0;
  std::optional<Person> buyer;
  std::optional<Person> receiver;
  bool operator==(const Parties&) const = default;
};
SQLWEAVE_FIELDS(Parties, id, buyer, receiver)

struct Line {
  int id = 0;
  int qty = 0;
  bool operator==(const Line&) const = default;
};
SQLWEAVE_FIELDS(Line, id, qty)

enum class State { draft, paid, NEW };
SQLWEAVE_ENUM(State, draft, paid, NEW)

struct Order {
  int id = 0;
  State state{};
  std::vector<Line> lines;
  bool operator==(const Order&) const = default;
};
SQLWEAVE_FIELDS(Order, id, state, lines)

struct Category {
  int id = 0;
  std::string name;
  std::unique_ptr<Category> parent;
  std::vector<Category> children;
};
SQLWEAVE_FIELDS(Category, id, name, parent, children)

struct Availability {
  int line = 0;
  std::vector<std::string> depots;
  bool operator==(const Availability&) const = default;
};
SQLWEAVE_FIELDS(Availability, line, depots)

struct Parcel {
  std::string sku;
  int weight_g = 0;
  bool operator==(const Parcel&) const = default;
};
SQLWEAVE_FIELDS(Parcel, sku, weight_g)

struct Download {
  std::string sku;
  std::string download_url;
  bool operator==(const Download&) const = default;
};
SQLWEAVE_FIELDS(Download, sku, download_url)

constexpr std::string_view own_mapper = R"(
  <select id="ordered" resultMap="shop.query_join.order" resultOrdered="true">
    SELECT o.id, o.state, l.id AS line_id, l.qty FROM orders o LEFT JOIN order_line l ON l.order_id = o.id
    ORDER BY o.id, l.id
  </select>
  <resultMap id="product" type="shop.Product">
    <discriminator column="kind" javaType="string">
      <case value="physical" resultType="shop.Parcel"/>
      <case value="digital" resultType="shop.Download"/>
    </discriminator>
  </resultMap>
  <select id="products" resultMap="product">SELECT * FROM product WHERE id >= 2 AND #{last} >= id ORDER BY id</select>
  <resultMap id="family" type="shop.Category">
    <result property="id" column="id"/>
    <association property="parent" column="parent_id" select="category"/>
    <collection property="children" column="id" select="children"/>
  </resultMap>
  <select id="category" resultMap="family">SELECT * FROM category WHERE id = #{id}</select>
  <select id="children" resultMap="family">SELECT * FROM category WHERE parent_id = #{id}</select>)";

class NestedStructs : public DatabaseTest {
 protected:
  SessionFactory make_factory() {
    create_shop(database);
    return builder_for(database, own_mapper).mappers(conformance_folder + "mappers/query_*.xml").build();
  }

  const SessionFactory factory = make_factory();
  Session session = factory.open_session();

  const Order order_10{10, State::paid, {{100, 1}, {102, 4}, {104, 1}}};
  const Order order_11{11, State::NEW, {{101, 6}, {103, 1}}};
  const Order order_12{12, State::NEW, {}};
  const std::vector<int> ids{10, 11, 12};
};
SQLWEAVE_ON_ALL_DATABASES(NestedStructs);

TEST_P(NestedStructs, AssociationsFollowTheirPrefixes) {
  const Person ada{1, "Ada Wen"};
  const Person li{2, "李雷"};
  EXPECT_EQ(session.select_list<Parties>("shop.query_join.parties", Value::map()),
            (std::vector<Parties>{{10, ada, li}, {11, li, li}, {12, ada, {}}, {13, {}, {}}}));
}

TEST_P(NestedStructs, CollectionsGatherInterleavedRows) {
  EXPECT_EQ(
      session.select_list<Order>("shop.query_join.orders", {{"ids", ids}, {"by", TrustedSql{"COALESCE(l.id, 999)"}}}),
      (std::vector{order_10, order_11, order_12}));
}

TEST_P(NestedStructs, APageCountsParents) {
  EXPECT_EQ(
      session.select_list<Order>("shop.query_join.orders", {{"ids", ids}, {"by", TrustedSql{"COALESCE(l.id, 999)"}}},
                                 {.page = Page{.offset = 1, .limit = 1}}),
      std::vector{order_11});
}

TEST_P(NestedStructs, ACursorGivesWholeParents) {
  std::vector<Order> orders;
  for (Order& order : session.cursor<Order>("test.ordered")) {
    orders.push_back(std::move(order));
  }
  EXPECT_EQ(orders, (std::vector<Order>{order_10, order_11, order_12, {13, State::draft, {}}}));
  EXPECT_ERROR(UsageError, "resultOrdered", session.cursor<Parties>("shop.query_join.parties", Value::map()));
}

TEST_P(NestedStructs, AMapJoinsItselfUnderAPrefix) {
  const std::vector<Category> categories = session.select_list<Category>("shop.query_join.tree");
  ASSERT_EQ(categories.size(), 2);
  const Category& bulbs = categories[1];
  ASSERT_TRUE(bulbs.parent && bulbs.parent->parent);
  EXPECT_EQ(bulbs.parent->parent->name, "Home");
  EXPECT_EQ(bulbs.parent->parent->parent, nullptr);
}

TEST_P(NestedStructs, NestedSelectsRunInListsCursorsAndTransactions) {
  const std::vector<Availability> expected{{100, {"north"}}, {102, {"north", "south"}}, {104, {}}};
  const std::string_view statement = "shop.query_nested_select.availability";
  EXPECT_EQ(session.select_list<Availability>(statement), expected);

  Transaction transaction = session.begin();
  std::vector<Availability> streamed;
  for (const Availability& line : transaction.cursor<Availability>(statement)) {
    streamed.push_back(line);
  }
  EXPECT_EQ(streamed, expected);
}

TEST_P(NestedStructs, NestedSelectsThatLeadBackEnd) {
  const std::vector<Category> found = session.select_list<Category>("test.category", 2);
  ASSERT_EQ(found.size(), 1);
  ASSERT_TRUE(found[0].parent);
  EXPECT_EQ(found[0].parent->name, "Home");
  ASSERT_EQ(found[0].children.size(), 1);
  EXPECT_EQ(found[0].children[0].name, "Bulbs");
  ASSERT_TRUE(found[0].children[0].parent);
  EXPECT_EQ(found[0].children[0].parent->name, "Lighting");
}

TEST_P(NestedStructs, ADiscriminatorChoosesAnAlternative) {
  using Product = std::variant<Parcel, Download>;
  EXPECT_EQ(session.select_list<Product>("test.products", 3),
            (std::vector<Product>{Parcel{"BULB-2", 40}, Download{"BOOK-3", "files/wiring.pdf"}}));
  EXPECT_ERROR(MappingError, "test.products: a row is a 'Product'", session.select_list<Product>("test.products", 4));
}

}  // namespace
}  // namespace sqlweave::testing
