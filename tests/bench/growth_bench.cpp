#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "tests/bench/stocked_factory.hpp"

// Calls of every kind at a large size and at ten times that.
namespace sqlweave::bench {

struct Shelf {
  std::int64_t shelf = 0;
  std::vector<Stock> stocks;
};
SQLWEAVE_FIELDS(Shelf, shelf, stocks)

struct Aisle {
  std::int64_t aisle = 0;
  std::vector<Shelf> shelves;
};
SQLWEAVE_FIELDS(Aisle, aisle, shelves)

namespace {

constexpr std::int64_t most_rows = 100'000;

constexpr std::string_view more_statements = R"xml(
  <select id="below" resultType="Stock"><include refid="select"/> WHERE id &lt; #{id} ORDER BY id</select>
  <select id="each" resultType="Stock">
    <include refid="select"/> WHERE id IN <foreach collection="ids" item="id" open="(" separator="," close=")">#{id}</foreach>
  </select>
  <select id="within" resultType="Stock"><include refid="select"/> WHERE id IN (#{ids})</select>
  <select id="echo" resultType="string">SELECT #{text}</select>
  <select id="shaped" resultType="Stock"><include refid="select"/> WHERE id = ${id}</select>

  <resultMap id="stock" type="Stock" autoMapping="true"><id column="id" property="id"/></resultMap>
  <resultMap id="aisle" type="Aisle">
    <id column="aisle" property="aisle"/>
    <collection property="shelves" ofType="Shelf">
      <id column="shelf" property="shelf"/>
      <collection property="stocks" resultMap="stock"/>
    </collection>
  </resultMap>
  <select id="aisles" resultMap="aisle" resultOrdered="true">
    SELECT id / 100 AS aisle, id / 10 AS shelf, stock.* FROM stock WHERE id &lt; #{id} ORDER BY id
  </select>
  <select id="scatteredAisles" resultMap="aisle">
    SELECT id % 97 AS aisle, id % 1009 AS shelf, stock.* FROM stock WHERE id &lt; #{id} ORDER BY id
  </select>
  <resultMap id="shelf" type="Shelf">
    <id column="shelf" property="shelf"/>
    <collection property="stocks" column="shelf" select="find"/>
  </resultMap>
  <select id="shelves" resultMap="shelf">SELECT id AS shelf FROM stock WHERE id &lt; #{id}</select>)xml";

using Job = std::function<std::size_t()>;

template <class Aisles>
std::size_t count_stocks(Aisles&& aisles) {
  std::size_t count = 0;
  for (const Aisle& aisle : aisles) {
    for (const Shelf& shelf : aisle.shelves) {
      count += shelf.stocks.size();
    }
  }
  return count;
}

class Jobs {
 public:
  explicit Jobs(Report& report) : report_(report) {}

  void results() {
    grow("rows into structs", 10'000, [this](std::size_t rows) { return list<Stock>("below", rows).size(); });
    grow("rows into `Value`s", 10'000, [this](std::size_t rows) { return list<Value>("below", rows).size(); });
    grow("rows through a cursor", 10'000, [this](std::size_t rows) {
      std::size_t count = 0;
      for (const Stock& stock : session_.cursor<Stock>("below", rows)) {
        count += stock.sku.empty() ? 0U : 1U;
      }
      return count;
    });
    grow("rows counted for a page of 20", 10'000, [this](std::size_t rows) {
      return session_.select_page<Stock>("below", rows, {.page = Page{.offset = rows / 2, .limit = 20}}).total;
    });
  }

  void nested_results() {
    grow("rows joined into three levels", 10'000,
         [this](std::size_t rows) { return count_stocks(list<Aisle>("aisles", rows)); });
    grow("the same, with parents scattered", 10'000,
         [this](std::size_t rows) { return count_stocks(list<Aisle>("scatteredAisles", rows)); });
    grow("the same in order, through a cursor", 10'000,
         [this](std::size_t rows) { return count_stocks(session_.cursor<Aisle>("aisles", rows)); });
    grow("nested selects", 1000, [this](std::size_t rows) { return list<Shelf>("shelves", rows).size(); });
  }

  void parameters() {
    for (const auto& [statement, title] : {std::pair{"each", "`<foreach>`"}, {"within", "`IN (#{ids})`"}}) {
      report_.grow({fmt::format("items in {}", title), 10'000, [this, id = statement](std::size_t items) -> Job {
                      std::vector<std::int64_t> ids(items);
                      std::iota(ids.begin(), ids.end(), 0);
                      return [this, id, ids] { return session_.select_list<Stock>(id, {{"ids", ids}}).size(); };
                    }});
    }
    // An id that no row has makes each call's list one longer than the last.
    report_.grow({"items in `<foreach>`, of a length never seen", 10'000, [this](std::size_t items) -> Job {
                    std::vector<std::int64_t> ids(items);
                    std::iota(ids.begin(), ids.end(), 0);
                    return [this, ids]() mutable {
                      ids.push_back(-1);
                      return session_.select_list<Stock>("each", {{"ids", ids}}).size();
                    };
                  }});
    report_.grow({"bytes of one text, there and back", 1'000'000, [this](std::size_t bytes) -> Job {
                    return [this, text = std::string(bytes, 'x')] {
                      return session_.select_one<std::string>("echo", text).value_or("").size();
                    };
                  }});
    report_.grow({"rows in a batch", 10'000, [this](std::size_t rows) -> Job {
                    std::vector<Stock> stocks = make_stocks(static_cast<std::int64_t>(rows));
                    std::for_each(stocks.begin(), stocks.end(), [](Stock& stock) { stock.id += most_rows; });
                    return [this, stocks] {
                      return static_cast<std::size_t>(session_.begin().batch("insert", stocks).count);
                    };
                  }});
  }

  void shapes() {
    grow_calls("calls, each with a text never seen", [this](std::size_t /*call*/) {
      return session_.select_one<Stock>("shaped", {{"id", next_id_++ % most_rows}}).has_value();
    });
    grow_calls("calls, each with a tag of its own", [this](std::size_t call) {
      return session_.select_one<Stock>("find", call, {.tags = {{"trace", std::to_string(call)}}}).has_value();
    });
  }

  void wide_rows() {
    report_.grow({"columns of 1,000 rows, into `Value`s", 100, [](std::size_t columns) -> Job {
                    std::string cells = "id";
                    for (std::size_t column = 1; column < columns; ++column) {
                      cells += fmt::format(", {} AS column_{}", column % 2 == 0 ? "quantity" : "sku", column);
                    }
                    const std::string select = fmt::format(R"(<select id="wide">SELECT {} FROM stock</select>)", cells);
                    return [factory = stocked(stock_builder(in_memory, select), 1000)] {
                      return factory.open_session().select_list<Value>("wide").at(999).entries().size();
                    };
                  }});
  }

 private:
  template <class T>
  std::vector<T> list(std::string_view statement, std::size_t rows) {
    return session_.select_list<T>(statement, rows);
  }

  void grow(std::string title, std::size_t size, const std::function<std::size_t(std::size_t)>& job) {
    report_.grow(
        {std::move(title), size, [&](std::size_t given) -> Job { return [&job, given] { return job(given); }; }});
  }

  void grow_calls(std::string title, const std::function<bool(std::size_t)>& call) {
    grow(std::move(title), 2000, [&](std::size_t calls) {
      std::size_t found = 0;
      for (std::size_t number = 0; number < calls; ++number) {
        found += call(number) ? 1U : 0U;
      }
      return found;
    });
  }

  Report& report_;
  Session session_ = stocked(stock_builder(in_memory, more_statements).plugin("SqlMarking"), most_rows).open_session();
  std::int64_t next_id_ = 0;
};

}  // namespace

SQLWEAVE_BENCHMARK(growth) {
  Jobs jobs(report);
  jobs.results();
  jobs.nested_results();
  jobs.wide_rows();
  jobs.parameters();
  jobs.shapes();
}

}  // namespace sqlweave::bench
