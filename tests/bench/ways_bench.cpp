#include <numeric>
#include <sqlweave/session/sharding_context.hpp>
#include <utility>

#include "tests/bench/large_statements.hpp"
#include "tests/bench/stocked_factory.hpp"

// Each way to make a call, beside the plainest one. SQLite in memory hides the least of what they add.
namespace sqlweave::bench {

struct ById {
  std::int64_t id = 0;
};
SQLWEAVE_FIELDS(ById, id)

struct StockMapper {
  Query<std::optional<Stock>(std::int64_t), "id"> find;
  Query<std::vector<Stock>(std::int64_t), "id"> list;
  Command<std::int64_t(const Stock&)> insert;
};
SQLWEAVE_MAPPER(StockMapper, "inventory.Stock", find, list, insert)

struct Large {
  std::int64_t id = table_rows;
  std::vector<std::int64_t> ids;
  std::string text;
};
SQLWEAVE_FIELDS(Large, id, ids, text)

struct LargeMapper {
  Query<std::vector<Aisle>(const Large&)> aisles;
  Query<std::vector<Value>(const Large&)> wide100;
  Query<std::vector<std::string>(const Large&)> echo;
  Query<std::vector<Stock>(const Large&)> each;
};
SQLWEAVE_MAPPER(LargeMapper, "inventory.Large", aisles, wide100, echo, each)

namespace {

constexpr std::string_view find = "inventory.Stock.find";
constexpr std::string_view list = "inventory.Stock.list";
constexpr std::string_view insert = "inventory.Stock.insert";
constexpr std::int64_t last_first_id = table_rows - 1000;

constexpr std::string_view more_statements = R"(
  <select id="search" resultType="Stock">
    <include refid="select"/>
    <where>
      <if test="sku != null and sku != ''">sku = #{sku}</if>
      <if test="id != null">AND id = #{id}</if>
      <if test="status != null">AND status = #{status}</if>
    </where>
  </select>
  <select id="from" resultType="Stock"><include refid="select"/> WHERE id >= #{id} ORDER BY id</select>
  <select id="count" resultType="long">SELECT COUNT(*) FROM stock WHERE id >= #{id}</select>)";

using Call = std::function<std::uint64_t(std::int64_t id)>;

/// The same as that of the struct.
std::uint64_t digest_map(const Value& row) {
  const Value::Map& cells = row.entries();
  const auto cell = [&](std::size_t column) { return cells.at(column).value.view(); };
  auto sum = static_cast<std::uint64_t>(cell(0).integer() + (cell(3).integer() * 3) + (cell(6).integer() * 5) +
                                        cell(7).integer());
  for (const std::string_view text : {cell(1).chars(), cell(2).chars(), cell(5).chars()}) {
    sum = mix(sum, text.size() + static_cast<unsigned char>(text.back()));
  }
  return mix(sum, std::bit_cast<std::uint64_t>(cell(4).real()));
}

/// Compares ways of doing one job with the usual one.
struct Ways {
  void operator()(std::string_view title, const Call& way) const {
    const auto contender = [this](std::string name, const Call& call) {
      return Contender{std::move(name), [&](std::size_t number) { return call(scattered(number, ids)); }};
    };
    report.compare({.title = std::string(title),
                    .contenders = {contender(usual_name, usual), contender("this way", way)},
                    .rounds = 11});
  }

  Report& report;
  std::string usual_name;
  Call usual;
  std::int64_t ids = table_rows;
};

void point_selects(Report& report, const SessionFactory& factory) {
  Session session = factory.open_session();
  const auto one = [&](std::string_view statement, const Params& params) {
    return digest(session.select_one<Stock>(statement, params));
  };
  const Ways way{report, "point select by id and name", [&](std::int64_t id) { return one(find, {{"id", id}}); }};

  way("a scalar parameter", [&](std::int64_t id) { return one(find, id); });
  way("a struct parameter", [&](std::int64_t id) { return one(find, ById{id}); });
  way("a `Value` parameter, built for the call", [&](std::int64_t id) { return one(find, Value{{"id", id}}); });
  way("a `Value` result", [&](std::int64_t id) { return digest_map(session.select_list<Value>(find, id).at(0)); });
  way("a dynamic statement", [&](std::int64_t id) { return one("inventory.Stock.search", {{"id", id}}); });
  const auto mapper = session.mapper<StockMapper>();
  way("a typed mapper", [&](std::int64_t id) { return digest(mapper.find(id)); });
  way("a typed mapper for each call", [&](std::int64_t id) { return digest(session.mapper<StockMapper>().find(id)); });
  way("a cursor", [&](std::int64_t id) { return digest_all(session.cursor<Stock>(find, id)); });
  way("a session for each call",
      [&](std::int64_t id) { return digest(factory.open_session().select_one<Stock>(find, id)); });
}

void many_rows(Report& report, const SessionFactory& factory) {
  Session session = factory.open_session();
  const Ways way{report, "1,000 rows by id and name",
                 [&](std::int64_t id) { return digest_all(session.select_list<Stock>(list, {{"id", id}})); },
                 last_first_id};

  const auto mapper = session.mapper<StockMapper>();
  way("a typed mapper", [&](std::int64_t id) { return digest_all(mapper.list(id)); });
  way("a cursor", [&](std::int64_t id) { return digest_all(session.cursor<Stock>(list, id)); });
  way("`Value` results", [&](std::int64_t id) {
    std::uint64_t sum = 0;
    for (const Value& row : session.select_list<Value>(list, id)) {
      sum = mix(sum, digest_map(row));
    }
    return sum;
  });
  const CallOptions page{.page = Page{.limit = 1000}};
  way("a page",
      [&](std::int64_t id) { return digest_all(session.select_list<Stock>("inventory.Stock.from", id, page)); });

  const Ways counted{report, "1,000 rows and a COUNT by hand",
                     [&](std::int64_t id) {
                       return mix(digest_all(session.select_list<Stock>(list, id)),
                                  session.select_one<std::uint64_t>("inventory.Stock.count", id).value_or(0));
                     },
                     last_first_id};
  counted("`select_page`", [&](std::int64_t id) {
    const Paged<Stock> paged = session.select_page<Stock>("inventory.Stock.from", id, page);
    return mix(digest_all(paged.items), paged.total);
  });
}

void inserts(Report& report, const SessionFactory& factory) {
  Session session = factory.open_session();
  Transaction tx = session.begin();
  Stock stock = make_stocks(1).front();
  stock.id = table_rows;
  const auto next = [&]() -> const Stock& { return ++stock.id, stock; };
  const auto one = [&](const Params& params) { return static_cast<std::uint64_t>(tx.insert(insert, params).count); };
  const Ways way{report, "insert of a struct by id", [&](std::int64_t /*id*/) { return one(next()); }};

  const auto mapper = tx.mapper<StockMapper>();
  way("a typed mapper", [&](std::int64_t /*id*/) { return static_cast<std::uint64_t>(mapper.insert(next())); });
  way("named parameters", [&](std::int64_t /*id*/) {
    return one({{"id", next().id},
                {"warehouseNo", stock.warehouse_no},
                {"sku", stock.sku},
                {"quantity", stock.quantity},
                {"price", stock.price},
                {"note", stock.note},
                {"status", stock.status},
                {"created", stock.created}});
  });
  Value map = stock;
  map.entries().at(1).key = "warehouseNo";
  way("a `Value` parameter", [&](std::int64_t /*id*/) {
    map.entries().front().value = next().id;
    return one(std::as_const(map));
  });
}

void scopes(Report& report, const SessionFactory& factory) {
  Session session = factory.open_session();
  const Ways way{report, "point select in a session's transaction", [&](std::int64_t id) {
                   Transaction tx = session.begin();
                   const std::uint64_t sum = digest(tx.select_one<Stock>(find, id));
                   tx.commit();
                   return sum;
                 }};

  const SessionFactory routed =
      stocked(SessionFactoryBuilder().mapper_text(stock_mapper()).data_source_set(depots(in_memory, "id", "modulo")));
  const ShardingContext context = routed.sharding_context("depots");
  way("a read scope", [&](std::int64_t id) {
    return context.read(id, [&](ReadTransaction& tx) { return digest(tx.select_one<Stock>(find, id)); });
  });
  way("a write scope and a typed mapper", [&](std::int64_t id) {
    return context.write(id, [&](Transaction& tx) { return digest(tx.mapper<StockMapper>().find(id)); });
  });
  way("`map_reduce` over one shard", [&](std::int64_t id) {
    return context.map_reduce([&](ReadTransaction& tx) { return digest(tx.select_one<Stock>(find, id)); });
  });
}

/// One large call in every way. `weigh` gives a result's share of the digest.
template <class T, auto Member, class Weigh>
void large_call(Report& report, const SessionFactory& factory, std::string_view title, std::string_view statement,
                Weigh weigh) {
  Large large{.ids = std::vector<std::int64_t>(table_rows), .text = std::string(1'000'000, 'x')};
  std::iota(large.ids.begin(), large.ids.end(), 0);
  const Value map = large;
  Session session = factory.open_session();
  const ShardingContext context = factory.sharding_context("depots");
  const auto sum = [&](auto&& results) {
    std::uint64_t all = 0;
    for (const T& result : results) {
      all = mix(all, weigh(result));
    }
    return all;
  };
  const auto by_id = [&](Scope& scope, const Params& params) { return sum(scope.select_list<T>(statement, params)); };
  const auto way = [](std::string name, auto call) {
    return Contender{std::move(name), [call](std::size_t /*number*/) { return call(); }};
  };
  report.compare(
      {.title = std::string(title),
       .contenders = {way("by id and name",
                          [&] { return by_id(session, {{"id", large.id}, {"ids", large.ids}, {"text", large.text}}); }),
                      way("a struct", [&] { return by_id(session, large); }),
                      way("a `Value`", [&] { return by_id(session, map); }),
                      way("a typed mapper", [&] { return sum((session.mapper<LargeMapper>().*Member)(large)); }),
                      way("a cursor", [&] { return sum(session.cursor<T>(statement, large)); }),
                      way("a scope",
                          [&] { return context.write(large.id, [&](Transaction& tx) { return by_id(tx, large); }); })},
       .rounds = 11});
}

}  // namespace

SQLWEAVE_BENCHMARK(ways_large) {
  // Every factory with a typed mapper's namespace must have its statements, so these get one of their own.
  std::string large = stock_mapper(std::string(large_statements) + wide_select(100));
  large.replace(large.find("Stock"), 5, "Large");
  const SessionFactory factory = stocked(SessionFactoryBuilder()
                                             .mapper_text(stock_mapper())
                                             .mapper_text(large, "large.xml")
                                             .data_source_set(depots(in_memory, "id", "modulo")));
  large_call<Aisle, &LargeMapper::aisles>(report, factory, "10,000 rows joined into three levels", "aisles",
                                          [](const Aisle& aisle) { return count_stocks(std::span(&aisle, 1)); });
  large_call<Value, &LargeMapper::wide100>(report, factory, "1,000 rows of 100 columns", "wide100",
                                           [](const Value& row) { return row.entries().size(); });
  large_call<std::string, &LargeMapper::echo>(report, factory, "1 MB of text, there and back", "echo",
                                              [](const std::string& text) { return text.size(); });
  large_call<Stock, &LargeMapper::each>(report, factory, "10,000 items in `<foreach>`", "each",
                                        [](const Stock& stock) { return digest(stock); });
}

SQLWEAVE_BENCHMARK(ways) {
  const SessionFactory factory = stocked(stock_builder(in_memory, more_statements));
  point_selects(report, factory);
  many_rows(report, factory);
  inserts(report, factory);
  scopes(report, factory);
}

}  // namespace sqlweave::bench
