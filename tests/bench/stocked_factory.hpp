#pragma once

#include <sqlweave/sqlweave.hpp>
#include <string>

#include "tests/bench/stock.hpp"

namespace sqlweave::bench {

inline constexpr const char* in_memory = "sqlite::memory:";

/// A builder with `stock_mapper(more)`.
[[nodiscard]] inline SessionFactoryBuilder stock_builder(const std::string& url, std::string_view more = {}) {
  return std::move(SessionFactoryBuilder().url(url).mapper_text(stock_mapper(more)));
}

/// Creates the table and fills it.
inline SessionFactory stocked(const SessionFactoryBuilder& builder, std::int64_t rows = table_rows) {
  SessionFactory factory = builder.build();
  Session session = factory.open_session();
  session.update("inventory.Stock.create");
  session.batch("inventory.Stock.insert", make_stocks(rows));
  return factory;
}

}  // namespace sqlweave::bench
