#include <array>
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

/// `apart` shares nothing between its threads, and so shows what a second core is worth in the same rounds.
void compare(Report& report, std::string title, const Work& work, const Work& apart) {
  report.compare({.title = std::move(title),
                  .contenders = {{.name = "one thread", .operation = on_one_thread(work), .beaten_by = least_speedup},
                                 {"two, with a factory each", on_two_threads(apart)},
                                 {"two", on_two_threads(work)}},
                  .judged_by = Clock::wall,
                  .rounds = 21,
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
  SessionFactoryBuilder builder = stock_builder(database.url() + "&immutable=1", R"(
    <select id="search" resultType="Stock">
      <include refid="select"/> <where><if test="id != null">id = #{id}</if></where>
    </select>)");
  builder.plugin("SqlMarking");
  const SessionFactory shared = builder.build();
  const std::array own{builder.build(), builder.build()};

  const auto contest = [&](std::string title, const auto& work) {
    compare(
        report, std::move(title), [&](std::size_t first) { return work(shared, first); },
        [&](std::size_t first) { return work(own.at(first / calls), first); });
  };
  const auto in_one_session = [](std::string_view statement) {
    return [statement](const SessionFactory& factory, std::size_t first) {
      Session session = factory.open_session();
      return repeat(first, [&](std::int64_t id) { return session.select_one<Stock>(statement, {{"id", id}}); });
    };
  };
  contest("100,000 point selects, a session for each thread", in_one_session("inventory.Stock.find"));
  contest("the same, of a dynamic statement", in_one_session("inventory.Stock.search"));
  contest("the same, in a transaction for each thread", [](const SessionFactory& factory, std::size_t first) {
    Session session = factory.open_session();
    Transaction reading = session.begin({.read_only = true});
    return repeat(first,
                  [&](std::int64_t id) { return reading.select_one<Stock>("inventory.Stock.search", {{"id", id}}); });
  });
  contest("100,000 point selects, a session for each call", [](const SessionFactory& factory, std::size_t first) {
    return repeat(first, [&](std::int64_t id) {
      return factory.open_session().select_one<Stock>("inventory.Stock.find", {{"id", id}});
    });
  });
}

}  // namespace sqlweave::bench
