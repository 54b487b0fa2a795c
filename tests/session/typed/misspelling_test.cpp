#include "tests/support/item_fixture.hpp"
#include "tests/support/temp_folder.hpp"

namespace sqlweave::testing {
namespace {

struct Address {
  std::string city;
};
SQLWEAVE_FIELDS(Address, city)

struct Order {
  std::int64_t id = 1;
  std::string buyer_name;
  std::optional<Address> ship_to;
  std::vector<Item> lines{Item{}};
  std::map<std::string, Address> branches{{"north", {}}};
  Value extra;

  [[nodiscard]] bool is_urgent() const { return lines.size() == 1; }
};
SQLWEAVE_FIELDS(Order, id, buyer_name, ship_to, lines, branches, extra, is_urgent)

struct OrderMapper {
  Command<void(const Order&)> save;
  Query<std::vector<Order>(std::int64_t, const std::vector<Item>&), "orderId", "items"> find_all;
};
SQLWEAVE_MAPPER(OrderMapper, "orders", save, find_all)

constexpr std::string_view sound_save = R"(<insert id="save">SELECT 1</insert>)";
constexpr std::string_view sound_find = R"(<select id="findAll">SELECT 1</select>)";

SessionFactoryBuilder builder_of(const std::string& statements, std::string_view name_space) {
  SessionFactoryBuilder builder;
  builder.url("sqlite::memory:").logger(silent_logger()).mapper_text(mapper_xml(statements, name_space), "orders.xml");
  return builder;
}

void start_with(std::string_view save, std::string_view find) {
  static_cast<void>(builder_of(std::string(save).append("\n").append(find), "orders").build());
}

struct Mistake {
  std::string xml;
  std::string message;
};

const std::string name_hint = "'buyerNmae' is not a field of Order; did you mean 'buyer_name'?";
const std::string city_hint = "'cty' is not a field of Address; did you mean 'city'?";
const std::string sku_hint = "'skuu' is not a field of Item; did you mean 'sku'?";
const std::string id_hint = "'idd' is not a field of Order; did you mean 'id'?";

std::vector<Mistake> parameter_mistakes() {
  const auto in_body = [](const std::string& body) { return "<insert id='save'>SELECT 1 " + body + "</insert>"; };
  return {
      {in_body(", #{buyerNmae}"), name_hint},
      {in_body(", '${buyerNmae}'"), name_hint},
      {in_body("<if test='buyerNmae != null'>, 2</if>"), name_hint},
      {in_body("<if test='_parameter.buyerNmae == 1'>, 2</if>"), name_hint},
      {in_body("<choose><when test='id == 0'/><when test='buyerNmae'>, 2</when></choose>"), name_hint},
      {in_body("<bind name='pattern' value=\"'%' + buyerNmae\"/>"), name_hint},
      {in_body("<if test='_parameter.isUrgnet()'>, 2</if>"), "did you mean 'is_urgent'?"},
      {in_body(", #{shipTo.cty}"), city_hint},
      {in_body("<if test='shipTo.cty != null'>, 2</if>"), city_hint},
      {in_body("<bind name='to' value='shipTo'/>, #{to.cty}"), city_hint},
      {in_body(", #{branches.north.cty}"), city_hint},
      {in_body("<foreach collection='line' item='x'/>"), "'line' is not a field of Order; did you mean 'lines'?"},
      {in_body("<foreach collection='lines' item='x'>, #{x.skuu}</foreach>"), sku_hint},
      {in_body("<foreach collection='lines' index='i'>, #{lines[${i}].skuu}</foreach>"), sku_hint},
      {in_body("<foreach collection='lines.{skuu}' item='x'/>"), sku_hint},
      {in_body(", #{lines[0].skuu}"), sku_hint},
      {"<insert id='save'><selectKey keyProperty='idd' order='BEFORE'>SELECT 7</selectKey>SELECT #{id}</insert>",
       id_hint},
      {"<insert id='save'><selectKey keyProperty='id' order='BEFORE'>SELECT #{idd}</selectKey>SELECT 1</insert>",
       id_hint},
      {"<insert id='save'><selectKey keyProperty='id' order='BEFORE'>SELECT 7</selectKey>SELECT #{idd}</insert>",
       id_hint},
      {"<insert id='save' useGeneratedKeys='true' keyProperty='idd'>INSERT INTO t DEFAULT VALUES</insert>", id_hint},
  };
}

std::vector<Mistake> result_mistakes() {
  const auto in_map = [](const std::string& mappings) {
    return "<resultMap id='order' type='Order'><id property='id' column='id'/>" + mappings +
           "</resultMap><resultMap id='line' type='Item'><result property='skuu' column='id'/></resultMap>"
           "<select id='lines' resultMap='line'>SELECT 1 AS id</select>"
           "<select id='findAll' resultMap='order'>SELECT 1 AS id</select>";
  };
  return {
      {in_map("<result property='buyerNmae' column='absent'/>"), name_hint},
      {in_map("<result property='shipTo.cty' column='id'/>"), city_hint},
      {in_map("<association property='shipTo'><result property='cty' column='id'/></association>"), city_hint},
      {in_map("<collection property='lines' resultMap='line'/>"), sku_hint},
      {in_map("<collection property='lines' select='lines' column='id'/>"), sku_hint},
      {in_map("<discriminator column='id' javaType='int'><case value='2'><result property='buyerNmae' column='id'/>"
              "</case></discriminator>"),
       name_hint},
  };
}

TEST(Misspelling, StopsTheFactoryOfATypedMapper) {
  for (const Mistake& mistake : parameter_mistakes()) {
    EXPECT_ERROR(ConfigError, mistake.message, start_with(mistake.xml, sound_find)) << mistake.xml;
  }
  for (const Mistake& mistake : result_mistakes()) {
    EXPECT_ERROR(ConfigError, mistake.message, start_with(sound_save, mistake.xml)) << mistake.xml;
  }
}

TEST(Misspelling, FailsACallById) {
  const auto open = [](const std::string& xml) {
    Session db = builder_of(xml + "<update id='create'>CREATE TABLE t (id INTEGER PRIMARY KEY)</update>", "untyped")
                     .build()
                     .open_session();
    db.update("create");
    return db;
  };
  for (const Mistake& mistake : parameter_mistakes()) {
    Order order;
    EXPECT_ERROR(MappingError, mistake.message, open(mistake.xml).insert("save", order)) << mistake.xml;
    EXPECT_ERROR(MappingError, mistake.message, open(mistake.xml).insert("save", Order{})) << mistake.xml;
    EXPECT_ERROR(MappingError, mistake.message, open(mistake.xml).batch("save", std::vector<Order>(2))) << mistake.xml;
  }
  for (const Mistake& mistake : result_mistakes()) {
    EXPECT_ERROR(MappingError, mistake.message, open(mistake.xml).select_list<Order>("findAll")) << mistake.xml;
  }
}

TEST(CheckAtStart, LooksIntoBranchesThatNoCallTakes) {
  EXPECT_ERROR(ConfigError, "orders.xml:3: error: OrderMapper::save: #{buyerNmae}: " + name_hint,
               start_with("<insert id='save'>SELECT 1\n<if test='false'>\n, #{buyerNmae}</if></insert>", sound_find));
}

TEST(CheckAtStart, KnowsTheArgumentsNames) {
  const auto find = [](const std::string& body) {
    start_with(sound_save, "<select id='findAll'>SELECT " + body + "</select>");
  };
  EXPECT_ERROR(ConfigError, "the call has no argument 'orderID'; did you mean 'orderId'?", find("#{orderID}"));
  EXPECT_ERROR(ConfigError, sku_hint, find("<foreach collection='param2' item='x'>#{x.skuu}</foreach>"));
  EXPECT_ERROR(ConfigError, "no argument 'x'", find("<foreach collection='items' item='x'>1</foreach>, #{x}"));
  EXPECT_ERROR(ConfigError, "neither a list nor a map", find("<foreach collection='orderId' item='x'>1</foreach>"));
  EXPECT_ERROR(ConfigError, "a list has no 'szie'; did you mean 'size'?", find("<if test='items.szie > 0'>1</if>"));
}

TEST(CheckAtStart, WantsEveryStatement) {
  EXPECT_ERROR(ConfigError, "OrderMapper::find_all: there is no statement 'find_all'; did you mean 'findAl'?",
               start_with(sound_save, "<select id='findAl'>SELECT 1</select>"));
  EXPECT_ERROR(ConfigError, "it could mean orders.findAll or orders.FindAll",
               start_with(sound_save, std::string(sound_find) + "<select id='FindAll'>SELECT 1</select>"));
  const Session db = builder_of(std::string(sound_save), "order").build().open_session();
  EXPECT_ERROR(ConfigError, "no statements of the namespace 'orders' are loaded; did you mean 'order'?",
               db.mapper<OrderMapper>());
}

TEST(CheckAtStart, AcceptsWhatACallWould) {
  const std::string save = R"(<insert id="save">SELECT #{BUYER_NAME}, #{extra.any.thing}, #{branches.south.city}
    -- , #{gone}
    <bind name="buyerName" value="buyerName.trim() + '%'"/>, #{buyerName}
    <if test="urgent and _parameter.isUrgent() and _databaseId == null and !lines.empty and lines.size() > 0"/>
    <foreach collection="lines.{? onHand > 0}" item="id" index="n">
      <if test="n > 0">, #{previous}</if><bind name="previous" value="id.sku"/>
    </foreach>
    <foreach collection="branches" item="address" index="name">, #{name}, #{address.city}</foreach>, #{id}</insert>)";
  const Session db = builder_of(save + std::string(sound_find), "orders").build().open_session();
  EXPECT_NO_THROW(db.mapper<OrderMapper>().save({}));
}

TEST(CheckAtStart, IsRepeatedByAReload) {
  TempFolder folder;
  const auto write = [&](const std::string& value) {
    return folder.write(
        "orders.xml",
        mapper_xml(std::string(sound_save) + "<select id='findAll'>SELECT " + value + " AS id</select>", "orders"));
  };
  const SessionFactory factory =
      SessionFactoryBuilder().url("sqlite::memory:").logger(silent_logger()).mappers(write("#{orderId}")).build();
  const auto orders = factory.open_session().mapper<OrderMapper>();
  write("#{orderIdd}");
  EXPECT_ERROR(ConfigError, "did you mean 'orderId'?", factory.reload_mappers());
  EXPECT_EQ(orders.find_all(5, {}).at(0).id, 5);
  write("#{orderId} + 1");
  factory.reload_mappers();
  EXPECT_EQ(orders.find_all(5, {}).at(0).id, 6);
}

}  // namespace
}  // namespace sqlweave::testing
