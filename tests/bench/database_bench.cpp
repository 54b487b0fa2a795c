#include <fmt/core.h>

#include <array>
#include <bit>
#include <sqlweave/sqlweave.hpp>

#include "session/src/pool/pool.hpp"
#include "tests/bench/database_clients.hpp"
#include "tests/bench/harness.hpp"
#include "tests/support/test_database.hpp"

namespace sqlweave::bench {

SQLWEAVE_FIELDS(Stock, id, warehouse_no, sku, quantity, price, note, status, created)

namespace {

constexpr std::int64_t table_rows = 10'000;
constexpr std::int64_t many = 1000;
constexpr const char* create_table =
    "CREATE TABLE stock (id INTEGER PRIMARY KEY, warehouse_no VARCHAR(16), sku VARCHAR(32), quantity INT, "
    "price DOUBLE PRECISION, note VARCHAR(64), status INT, created BIGINT)";

std::string with_properties(std::string sql, std::initializer_list<std::string_view> properties) {
  for (const std::string_view property : properties) {
    sql.replace(sql.find('?'), 1, fmt::format("#{{{}}}", property));
  }
  return sql;
}

class Sqlweave final : public Client {
 public:
  explicit Sqlweave(const std::string& url)
      : session_(SessionFactoryBuilder().url(url).mapper_text(mapper()).build().open_session()) {}

  void create() { session_.update("inventory.Stock.create"); }

  std::optional<Stock> find(std::int64_t id) override {
    return session_.select_one<Stock>("inventory.Stock.find", {{"id", id}});
  }
  std::vector<Stock> list(std::int64_t first_id) override {
    return session_.select_list<Stock>("inventory.Stock.list", {{"id", first_id}});
  }
  std::int64_t insert(const Stock& stock) override {
    return transaction_->insert("inventory.Stock.insert", stock).count;
  }
  std::int64_t insert_all(const std::vector<Stock>& stocks) override {
    return transaction_->batch("inventory.Stock.insert", stocks).count;
  }

  void begin() override { transaction_ = std::make_unique<Transaction>(session_.begin()); }
  void end(bool commit) override {
    if (commit) {
      transaction_->commit();
    }
    transaction_.reset();
  }

 private:
  static std::string mapper() {
    return fmt::format(
        R"(<mapper namespace="inventory.Stock">
  <update id="create">{}</update>
  <select id="find" resultType="Stock">{}</select>
  <select id="list" resultType="Stock">{}</select>
  <insert id="insert">{}</insert>
</mapper>)",
        create_table, with_properties(find_sql, {"id"}), with_properties(list_sql, {"id"}),
        with_properties(insert_sql, {"id", "warehouseNo", "sku", "quantity", "price", "note", "status", "created"}));
  }

  Session session_;
  std::unique_ptr<Transaction> transaction_;
};

std::vector<Stock> make_stocks(std::int64_t count) {
  std::vector<Stock> stocks;
  stocks.reserve(static_cast<std::size_t>(count));
  for (std::int64_t id = 0; id < count; ++id) {
    stocks.push_back({id, fmt::format("WH{}", id % 128), fmt::format("SKU-{:06}", id),
                      static_cast<std::int32_t>(id % 500), static_cast<double>(id) / 4,
                      fmt::format("received at dock {} in good order", id % 40), static_cast<std::int32_t>(id % 3),
                      1'700'000'000'000 + id});
  }
  return stocks;
}

/// Touches every field, at little cost beside the work that is measured.
std::uint64_t digest(const Stock& stock) {
  auto sum = static_cast<std::uint64_t>(stock.id + (stock.quantity * 3L) + (stock.status * 5L) + stock.created);
  for (const std::string* text : {&stock.warehouse_no, &stock.sku, &stock.note}) {
    sum = mix(sum, text->size() + static_cast<unsigned char>(text->back()));
  }
  return mix(sum, std::bit_cast<std::uint64_t>(stock.price));
}

struct Targets {
  std::optional<double> find, list, insert, batch;
};

/// The three clients on one kind of database.
class Contest {
 public:
  Contest(Report& report, std::string product, const std::string& url) : report_(report), product_(std::move(product)) {
    const bool shared = driver::dialect_of(url) != Dialect::sqlite;
    auto sqlweave = std::make_unique<Sqlweave>(url);
    sqlweave->create();
    clients_ = {raw_client(url, create_table), soci_client(url, create_table), std::move(sqlweave)};
    for (std::size_t index = shared ? 2 : 0; index < clients_.size(); ++index) {
      clients_[index]->begin();
      clients_[index]->insert_all(make_stocks(table_rows));
      clients_[index]->end(true);
    }
  }

  void run(const Targets& targets) {
    compare("point select", targets.find, false, [](Client& client, std::int64_t number) {
      const std::optional<Stock> stock = client.find(number * 7919 % table_rows);
      return stock ? digest(*stock) : throw std::runtime_error("a row is missing");
    });
    compare("1,000 rows into structs", targets.list, false, [](Client& client, std::int64_t number) {
      std::uint64_t sum = 0;
      for (const Stock& stock : client.list(number * 7919 % (table_rows - many))) {
        sum = mix(sum, digest(stock));
      }
      return sum;
    });
    std::vector<Stock> stocks = make_stocks(many);
    compare("one insert in a transaction", targets.insert, true, [&](Client& client, std::int64_t number) {
      Stock& stock = stocks[static_cast<std::size_t>(number % many)];
      stock.id = table_rows + number;
      return client.insert(stock);
    });
    if (targets.batch) {
      compare("batch of 1,000 (the others loop)", targets.batch, true, [&](Client& client, std::int64_t number) {
        std::int64_t id = table_rows + (number * many);
        for (Stock& stock : stocks) {
          stock.id = id++;
        }
        return client.insert_all(stocks);
      });
    }
  }

 private:
  template <class Work>
  void compare(std::string_view title, std::optional<double> target, bool writes, Work work) {
    Comparison comparison{.title = fmt::format("{}, {}", product_, title)};
    for (const char* name : {"raw C API", "prepared SOCI", "sqlweave"}) {
      Client* const client = clients_.at(comparison.contenders.size()).get();
      Contender& contender = comparison.contenders.emplace_back(
          Contender{name, [client, work](std::size_t number) {
                      return static_cast<std::uint64_t>(work(*client, static_cast<std::int64_t>(number)));
                    }});
      if (writes) {
        contender.before = [client] { client->begin(); };
        contender.after = [client] { client->end(false); };
      }
    }
    comparison.contenders.back().target = target;
    report_.compare(comparison);
  }

  Report& report_;
  std::string product_;
  std::array<std::unique_ptr<Client>, 3> clients_;
};

}  // namespace

SQLWEAVE_BENCHMARK(database_sqlite) {
  Contest(report, "SQLite in memory", "sqlite::memory:").run({1.4, 1.1, 1.45, 0.9});
}

SQLWEAVE_BENCHMARK(database_mariadb) {
  const testing::TestDatabase database(Dialect::mysql);
  Contest(report, "MariaDB", database.url()).run({1.25, 1.5});
}

SQLWEAVE_BENCHMARK(database_postgresql) {
  const testing::TestDatabase database(Dialect::postgresql);
  Contest(report, "PostgreSQL", database.url()).run({1.1, 1.25});
}

SQLWEAVE_BENCHMARK(pool) {
  const testing::TestDatabase database(Dialect::sqlite);
  const pool::Pool pool({.url = database.url()});
  pool::Affinity affinity;
  const auto borrow = [&](std::size_t /*number*/) {
    return static_cast<std::uint64_t>(pool.borrow(affinity)->dialect());
  };
  report.compare({.title = "Borrowing and returning a connection", .contenders = {{"sqlweave", borrow}}});
}

}  // namespace sqlweave::bench
