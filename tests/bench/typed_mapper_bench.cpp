#include "tests/bench/stocked_factory.hpp"

namespace sqlweave::bench {
namespace {

struct StockMapper {
  Query<std::optional<Stock>(std::int64_t)> find;
  Query<std::vector<Stock>(std::int64_t)> list;
  Command<WriteResult(const Stock&)> insert;
  Command<void()> create;
};
SQLWEAVE_MAPPER(StockMapper, "inventory.Stock", find, list, insert, create)

}  // namespace

SQLWEAVE_BENCHMARK(typed_mapper) {
  Session session = stocked(stock_builder(in_memory)).open_session();
  const auto kept = session.mapper<StockMapper>();
  const auto by_id = [&](std::size_t n) {
    return digest(session.select_one<Stock>("inventory.Stock.find", scattered(n)));
  };
  const auto through_kept = [&](std::size_t n) { return digest(kept.find(scattered(n))); };
  const auto through_new = [&](std::size_t n) { return digest(session.mapper<StockMapper>().find(scattered(n))); };
  report.compare({.title = "SQLite point select through a typed mapper",
                  .contenders = {{"by id", by_id},
                                 {"a mapper that is kept", through_kept, 1.03},
                                 {"a new mapper for each call", through_new, 1.1}}});
}

}  // namespace sqlweave::bench
