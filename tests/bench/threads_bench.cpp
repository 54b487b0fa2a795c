#include <array>
#include <future>

#include "tests/bench/stocked_factory.hpp"
#include "tests/support/test_database.hpp"

// The same calls from one thread, and shared between two.
namespace sqlweave::bench {
namespace {

constexpr std::size_t calls = 50'000;
constexpr double least_speedup = 1.8;
/// A database in memory has one connection. An immutable file has many, and takes no lock for a read.
constexpr const char* immutable = "&immutable=1";

/// Makes `calls` calls, from the given number on.
using Work = std::function<std::uint64_t(std::size_t)>;

std::function<std::uint64_t(std::size_t)> on_one_thread(const Work& work) {
  return [&](std::size_t /*number*/) { return work(0) + work(calls); };
}

std::function<std::uint64_t(std::size_t)> on_two_threads(const Work& work) {
  return [&](std::size_t /*number*/) {
    std::future<std::uint64_t> other = std::async(std::launch::async, work, calls);
    const std::uint64_t own = work(0);
    return own + other.get();
  };
}

/// Factories that share nothing show what a second core is worth in the same rounds.
void compare(Report& report, std::string title, const SessionFactoryBuilder& builder,
             const std::function<std::uint64_t(const SessionFactory&, std::size_t)>& job) {
  const SessionFactory shared = builder.build();
  const std::array own{builder.build(), builder.build()};
  const Work together = [&](std::size_t first) { return job(shared, first); };
  const Work apart = [&](std::size_t first) { return job(own.at(first / calls), first); };
  report.compare(
      {.title = std::move(title),
       .contenders = {{.name = "one thread", .operation = on_one_thread(together), .beaten_by = least_speedup},
                      {"two, with a factory each", on_two_threads(apart)},
                      {"two", on_two_threads(together)}},
       .judged_by = Clock::wall,
       .operations = 1});
}

template <class Call>
std::uint64_t repeat(std::size_t first, Call call) {
  std::uint64_t sum = 0;
  for (std::size_t number = first; number < first + calls; ++number) {
    sum = mix(sum, digest(call(scattered(number))));
  }
  return sum;
}

}  // namespace

SQLWEAVE_BENCHMARK(threads) {
  const testing::TestDatabase plain(Dialect::sqlite);
  stocked(stock_builder(plain.url()));
  SessionFactoryBuilder marking = stock_builder(plain.url() + immutable, R"(
    <select id="search" resultType="Stock">
      <include refid="select"/> <where><if test="id != null">id = #{id}</if></where>
    </select>)");
  marking.plugin("SqlMarking");

  compare(report, "a session for each thread", marking, [](const SessionFactory& factory, std::size_t first) {
    Session session = factory.open_session();
    return repeat(first,
                  [&](std::int64_t id) { return session.select_one<Stock>("inventory.Stock.find", {{"id", id}}); });
  });
  compare(report, "a session for each call", marking, [](const SessionFactory& factory, std::size_t first) {
    return repeat(first, [&](std::int64_t id) {
      return factory.open_session().select_one<Stock>("inventory.Stock.find", {{"id", id}});
    });
  });
  compare(
      report, "a dynamic statement, in a transaction", marking, [](const SessionFactory& factory, std::size_t first) {
        Session session = factory.open_session();
        Transaction reading = session.begin({.read_only = true});
        return repeat(
            first, [&](std::int64_t id) { return reading.select_one<Stock>("inventory.Stock.search", {{"id", id}}); });
      });

  const testing::TestDatabase split(Dialect::sqlite);
  sharded_and_stocked(split.url());
  const std::vector<Stock> stocks = make_stocks(warehouses);
  compare(report, "routed and sharded, in a transaction", sharded_builder(split.url() + immutable),
          [&](const SessionFactory& factory, std::size_t first) {
            Session session = factory.open_session();
            Transaction reading = session.begin({.read_only = true});
            return repeat(first, [&](std::int64_t id) {
              const std::string& key = stocks[static_cast<std::size_t>(id % warehouses)].warehouse_no;
              return reading.select_one<Stock>("inventory.Stock.findIn", {{"warehouseNo", key}, {"id", id}});
            });
          });
}

}  // namespace sqlweave::bench
