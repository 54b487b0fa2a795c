#include <future>

#include "tests/bench/stocked_factory.hpp"
#include "tests/support/test_database.hpp"

// The same calls from one thread, and shared between two.
namespace sqlweave::bench {
namespace {

constexpr std::size_t calls = 50'000;
constexpr double least_speedup = 1.8;

/// Makes `calls` calls, from the given number on.
using Work = std::function<std::uint64_t(std::size_t)>;

void compare(Report& report, std::string title, const Work& work) {
  const auto one = [&](std::size_t /*number*/) { return work(0) + work(calls); };
  const auto two = [&](std::size_t /*number*/) {
    std::future<std::uint64_t> other = std::async(std::launch::async, work, calls);
    const std::uint64_t own = work(0);
    return own + other.get();
  };
  report.compare({.title = std::move(title),
                  .contenders = {{.name = "one thread", .operation = one, .beaten_by = least_speedup}, {"two", two}},
                  .judged_by = Clock::wall,
                  .rounds = 11,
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
  const testing::TestDatabase database(Dialect::sqlite);
  stocked(stock_builder(database.url()));
  // A database in memory has one connection. An immutable file has many, and takes no lock for a read.
  const SessionFactory factory = stock_builder(database.url() + "&immutable=1", R"(
    <select id="search" resultType="Stock">
      <include refid="select"/> <where><if test="id != null">id = #{id}</if></where>
    </select>)")
                                     .plugin("SqlMarking")
                                     .build();

  const auto in_one_session = [&](std::string_view statement) {
    return [&factory, statement](std::size_t first) {
      Session session = factory.open_session();
      return repeat(first, [&](std::int64_t id) { return session.select_one<Stock>(statement, {{"id", id}}); });
    };
  };
  compare(report, "100,000 point selects, a session for each thread", in_one_session("inventory.Stock.find"));
  compare(report, "the same, of a dynamic statement", in_one_session("inventory.Stock.search"));
  compare(report, "100,000 point selects, a session for each call", [&](std::size_t first) {
    return repeat(first, [&](std::int64_t id) {
      return factory.open_session().select_one<Stock>("inventory.Stock.find", {{"id", id}});
    });
  });
}

}  // namespace sqlweave::bench
