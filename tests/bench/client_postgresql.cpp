#include <soci/postgresql/soci-postgresql.h>
#include <soci/session.h>

#include <array>
#include <charconv>
#include <span>

#include "tests/bench/database_clients.hpp"

namespace sqlweave::bench {
namespace {

/// Named statements, with values as text.
class RawPostgresql final : public ConnectedClient {
 public:
  explicit RawPostgresql(const std::string& url)
      : ConnectedClient(url), handle_(static_cast<soci::postgresql_session_backend*>(session_->get_backend())->conn_) {
    std::string many = insert_sql;
    for (std::int64_t row = 1; row < batch_rows; ++row) {
      (many += ", ") += std::string_view(insert_sql).substr(insert_head.size());
    }
    for (const auto& [name, sql] :
         {std::pair{"find", find_sql}, {"list", list_sql}, {"insert", insert_sql}, {"many", many.c_str()}}) {
      const Result result(PQprepare(handle_, name, numbered(sql, "$").c_str(), 0, nullptr), PQclear);
      require(PQresultStatus(result.get()) == PGRES_COMMAND_OK, "prepare");
    }
  }

  std::optional<Stock> find(std::int64_t id) override {
    std::optional<Stock> stock;
    const Result result = run("find", std::array{spell(0, id)});
    if (PQntuples(result.get()) > 0) {
      read(result.get(), 0, stock.emplace());
    }
    return stock;
  }

  std::vector<Stock> list(std::int64_t first_id) override {
    const Result result = run("list", std::array{spell(0, first_id)});
    std::vector<Stock> stocks(static_cast<std::size_t>(PQntuples(result.get())));
    int row = 0;
    for (Stock& stock : stocks) {
      read(result.get(), row++, stock);
    }
    return stocks;
  }

  std::int64_t insert(const Stock& stock) override { return insert("insert", {&stock, 1}); }
  std::int64_t insert_all(const std::vector<Stock>& stocks) override { return insert("many", stocks); }

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  template <class Number>
  const char* spell(std::size_t slot, Number number) {
    *std::to_chars(digits_[slot].begin(), digits_[slot].end() - 1, number).ptr = '\0';
    return digits_[slot].data();
  }

  std::int64_t insert(const char* name, std::span<const Stock> stocks) {
    values_.clear();
    for (const Stock& stock : stocks) {
      const std::size_t slot = values_.size();
      values_.insert(values_.end(), {spell(slot, stock.id), stock.warehouse_no.c_str(), stock.sku.c_str(),
                                     spell(slot + 3, stock.quantity), spell(slot + 4, stock.price), stock.note.c_str(),
                                     spell(slot + 6, stock.status), spell(slot + 7, stock.created)});
    }
    return std::strtoll(PQcmdTuples(run(name, values_).get()), nullptr, 10);
  }

  Result run(const char* name, std::span<const char* const> values) {
    Result result(PQexecPrepared(handle_, name, static_cast<int>(values.size()), values.data(), nullptr, nullptr, 0),
                  PQclear);
    require(PQresultStatus(result.get()) != PGRES_FATAL_ERROR, name);
    return result;
  }

  static void read(const PGresult* result, int row, Stock& stock) {
    const auto text = [&](int column) {
      return std::string_view(PQgetvalue(result, row, column),
                              static_cast<std::size_t>(PQgetlength(result, row, column)));
    };
    const auto number = [&](int column, auto& target) {
      const std::string_view digits = text(column);
      std::from_chars(digits.data(), digits.data() + digits.size(), target);
    };
    number(0, stock.id);
    stock.warehouse_no = text(1);
    stock.sku = text(2);
    number(3, stock.quantity);
    number(4, stock.price);
    stock.note = text(5);
    number(6, stock.status);
    number(7, stock.created);
  }

  PGconn* handle_;
  std::array<std::array<char, 32>, 8 * batch_rows> digits_{};
  std::vector<const char*> values_;
};

}  // namespace

std::unique_ptr<Client> postgresql_client(const std::string& url) { return std::make_unique<RawPostgresql>(url); }

}  // namespace sqlweave::bench
