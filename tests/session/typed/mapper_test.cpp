#include "tests/support/item_fixture.hpp"

namespace sqlweave::testing {
namespace {

struct ItemMapper {
  Query<std::optional<Item>(std::int64_t), "id"> find_by_id;
  Query<Item(std::string_view)> require{"by-sku"};
  Query<std::vector<Item>(const Item&, int), "like", "least"> search;
  Query<Cursor<Item>()> scan;
  Query<Paged<Item>()> pages{"scan"};
  Query<std::int64_t()> count;
  Query<std::optional<std::int64_t>()> most;
  Command<WriteResult(Item&)> insert;
  Command<WriteResult(Item)> insert_copy{"insert"};
  Command<std::int64_t(std::vector<Item>&), "items"> insert_all;
  Command<bool(std::optional<std::string>), "sku"> delete_;
  Command<void(int), "onHand"> restock;
  Query<int()> unlisted;
};
SQLWEAVE_MAPPER(ItemMapper, "inventory.Item", find_by_id, require, search, scan, pages, count, most, insert,
                insert_copy, insert_all, delete_, restock)

constexpr const char* statements = R"(
<select id="findById">SELECT * FROM item WHERE id = #{id}</select>
<select id="by-sku">SELECT * FROM item WHERE sku = #{sku}</select>
<select id="search">SELECT * FROM item WHERE sku LIKE #{like.sku} AND on_hand >= #{param2} ORDER BY id</select>
<select id="scan">SELECT * FROM item ORDER BY id</select>
<select id="count">SELECT COUNT(*) FROM item</select>
<select id="most">SELECT MAX(on_hand) FROM item</select>
<insert id="insert" useGeneratedKeys="true" keyProperty="id">
  INSERT INTO item (sku, on_hand) VALUES (#{sku}, #{onHand})</insert>
<insert id="insertAll" useGeneratedKeys="true" keyProperty="id">
  INSERT INTO item (sku) VALUES <foreach collection="items" item="item" separator=",">(#{item.sku})</foreach></insert>
<delete id="delete">DELETE FROM item <where><if test="sku != null">sku = #{sku}</if></where></delete>
<update id="restock">UPDATE item SET on_hand = #{onHand} WHERE on_hand = 0</update>)";

class TypedMapper : public ItemTest {
 protected:
  Session db = builder().mapper_text(mapper_xml(statements, "inventory.Item")).build().open_session();
  ItemMapper items = db.mapper<ItemMapper>();
};
SQLWEAVE_ON_ALL_DATABASES(TypedMapper);

template <class Range>
Texts skus_of(Range&& found) {
  Texts skus;
  for (const Item& item : found) {
    skus.push_back(item.sku);
  }
  return skus;
}

TEST_P(TypedMapper, ReturnTypePicksTheShape) {
  EXPECT_EQ(items.most(), std::nullopt);
  stock({"A1", "A2", "B1"});
  EXPECT_EQ(items.find_by_id(id_of("A2")).value_or(Item{}).sku, "A2");
  EXPECT_FALSE(items.find_by_id(99));
  EXPECT_EQ(items.require("B1").on_hand, 5);
  EXPECT_ERROR(MappingError, "inventory.Item.by-sku gave no result", items.require("C1"));
  EXPECT_EQ(items.count(), 3);
  EXPECT_EQ(items.most(), 5);
  EXPECT_EQ(skus_of(items.search({.sku = "A%"}, 5)), (Texts{"A1", "A2"}));
  EXPECT_EQ(skus_of(items.search({.sku = "A%"}, 6)), Texts{});
  EXPECT_EQ(skus_of(items.search.cursor({.sku = "%1"}, 0)), (Texts{"A1", "B1"}));
  EXPECT_EQ(skus_of(items.scan()), (Texts{"A1", "A2", "B1"}));
}

TEST_P(TypedMapper, WritesKeysThroughReferences) {
  Item bolt{.sku = "BOLT"};
  EXPECT_EQ(items.insert(bolt).count, 1);
  EXPECT_EQ(bolt.id, id_of("BOLT"));
  const WriteResult copied = items.insert_copy({.sku = "NUT"});
  EXPECT_EQ(copied.keys["id"], id_of("NUT"));

  std::vector<Item> list{{.sku = "A"}, {.sku = "B"}};
  EXPECT_EQ(items.insert_all(list), 2);
  EXPECT_EQ(list[1].id, id_of("B"));
  list = {{.sku = "C"}, {.sku = "D"}};
  EXPECT_EQ(items.insert.batch(list).count, 2);
  EXPECT_EQ(list[1].id, id_of("D"));

  items.restock(7);
  EXPECT_EQ(items.most(), 7);
}

TEST_P(TypedMapper, TakesCallOptionsLast) {
  stock({"A", "B", "C"});
  EXPECT_EQ(skus_of(items.search({.sku = "%"}, 0, {.page = Page{.offset = 1, .limit = 1}})), Texts{"B"});
  const Paged<Item> last = items.pages({.page = Page{.offset = 2, .limit = 2}});
  EXPECT_EQ(skus_of(last.items), Texts{"C"});
  EXPECT_EQ(last.total, 3);
  EXPECT_EQ(items.search.page({.sku = "%"}, 0, {.page = Page{.limit = 1}}).total, 3);
  EXPECT_TRUE(items.delete_("A"));
  EXPECT_FALSE(items.delete_("A"));
  EXPECT_ERROR(Refusal, "all_rows", items.delete_(std::nullopt));
  EXPECT_TRUE(items.delete_(std::nullopt, {.all_rows = true}));
  EXPECT_EQ(items.count(), 0);
}

TEST_P(TypedMapper, BelongsToItsScope) {
  ItemMapper escaped;
  {
    Transaction tx = db.begin();
    escaped = tx.mapper<ItemMapper>();
    escaped.insert_copy({.sku = "A"});
    EXPECT_EQ(escaped.count(), 1);
    EXPECT_ERROR(UsageError, "an inner transaction is open", items.count());
  }
  EXPECT_ERROR(UsageError, "the transaction has ended", escaped.count());
  EXPECT_EQ(items.count(), 0);
  const Transaction later = db.begin();
  EXPECT_ERROR(UsageError, "the transaction has ended", escaped.insert_copy({.sku = "B"}));
}

TEST_P(TypedMapper, MemberOutlivesItsMapperAndSession) {
  const auto count =
      builder().mapper_text(mapper_xml(statements, "inventory.Item")).build().open_session().mapper<ItemMapper>().count;
  stock({"A"});
  EXPECT_EQ(count(), 1);
}

TEST_P(TypedMapper, OneMemberCanBeReplaced) {
  stock({"A"});
  items.find_by_id = [](std::int64_t id) { return Item{.id = id, .sku = "FAKE"}; };
  EXPECT_EQ(items.find_by_id(3).value_or(Item{}).sku, "FAKE");
  EXPECT_EQ(items.count(), 1);
  EXPECT_ERROR(UsageError, "list it in SQLWEAVE_MAPPER", items.unlisted());
}

TEST(TypedMapperWithoutDatabase, CallsAssignedLambdas) {
  ItemMapper items{.count = [calls = 0]() mutable { return ++calls; }};
  EXPECT_EQ(items.count(), 1);
  EXPECT_EQ(ItemMapper(items).count(), 2);

  items.insert = [](Item& item) {
    item.id = 7;
    return WriteResult{.count = 1};
  };
  std::vector<Item> list(2);
  EXPECT_EQ(items.insert.batch(list).count, 2);
  EXPECT_EQ(list[1].id, 7);

  items.delete_ = [](const std::optional<std::string>& /*sku*/, const CallOptions& options) {
    return options.all_rows;
  };
  EXPECT_TRUE(items.delete_({}, {.all_rows = true}));

  items.scan = [] { return std::vector<Item>{{.sku = "A"}, {.sku = "B"}}; };
  EXPECT_EQ(skus_of(items.scan()), (Texts{"A", "B"}));
  items.search = [](const Item& like, int /*least*/) { return std::vector{like, Item{.sku = "D"}}; };
  EXPECT_EQ(skus_of(items.search.cursor({.sku = "C"}, 0)), (Texts{"C", "D"}));
  EXPECT_EQ(skus_of(items.search.page({}, 0, {.page = Page{.offset = 1, .limit = 5}}).items), Texts{"D"});

  EXPECT_ERROR(UsageError, "assign a lambda", items.most());
}

}  // namespace
}  // namespace sqlweave::testing
