#include <sqlite3.h>

#include "tests/bench/database_clients.hpp"

namespace sqlweave::bench {
namespace {

/// Without SQLite's mutex, and without copying what it binds.
class RawSqlite final : public Client {
 public:
  RawSqlite() {
    require(sqlite3_open_v2(":memory:", &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr) == SQLITE_OK,
            "open");
    run(create_sql);
    find_ = prepare(find_sql);
    list_ = prepare(list_sql);
    insert_ = prepare(insert_sql);
  }
  ~RawSqlite() override {
    for (sqlite3_stmt* statement : {find_, list_, insert_}) {
      sqlite3_finalize(statement);
    }
    sqlite3_close(handle_);
  }

  std::optional<Stock> find(std::int64_t id) override {
    std::optional<Stock> stock;
    sqlite3_bind_int64(find_, 1, id);
    if (sqlite3_step(find_) == SQLITE_ROW) {
      read(find_, stock.emplace());
    }
    require(sqlite3_reset(find_) == SQLITE_OK, "select");
    return stock;
  }

  std::vector<Stock> list(std::int64_t first_id) override {
    std::vector<Stock> stocks;
    sqlite3_bind_int64(list_, 1, first_id);
    while (sqlite3_step(list_) == SQLITE_ROW) {
      read(list_, stocks.emplace_back());
    }
    require(sqlite3_reset(list_) == SQLITE_OK, "select");
    return stocks;
  }

  std::int64_t insert(const Stock& stock) override {
    const auto bind_text = [&](int slot, const std::string& text) {
      sqlite3_bind_text(insert_, slot, text.data(), static_cast<int>(text.size()), nullptr);
    };
    sqlite3_bind_int64(insert_, 1, stock.id);
    bind_text(2, stock.warehouse_no);
    bind_text(3, stock.sku);
    sqlite3_bind_int(insert_, 4, stock.quantity);
    sqlite3_bind_double(insert_, 5, stock.price);
    bind_text(6, stock.note);
    sqlite3_bind_int(insert_, 7, stock.status);
    sqlite3_bind_int64(insert_, 8, stock.created);
    sqlite3_step(insert_);
    require(sqlite3_reset(insert_) == SQLITE_OK, "insert");
    return sqlite3_changes(handle_);
  }

  std::int64_t insert_all(const std::vector<Stock>& stocks) override {
    std::int64_t count = 0;
    for (const Stock& stock : stocks) {
      count += insert(stock);
    }
    return count;
  }

  void begin() override { run("BEGIN"); }
  void end(bool commit) override { run(commit ? "COMMIT" : "ROLLBACK"); }

 private:
  void run(const char* sql) { require(sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr) == SQLITE_OK, sql); }

  sqlite3_stmt* prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    require(sqlite3_prepare_v2(handle_, sql, -1, &statement, nullptr) == SQLITE_OK, "prepare");
    return statement;
  }

  static void read(sqlite3_stmt* row, Stock& stock) {
    const auto text = [&](int column, std::string& target) {
      const auto* const data = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
      target.assign(data, static_cast<std::size_t>(sqlite3_column_bytes(row, column)));
    };
    stock.id = sqlite3_column_int64(row, 0);
    text(1, stock.warehouse_no);
    text(2, stock.sku);
    stock.quantity = sqlite3_column_int(row, 3);
    stock.price = sqlite3_column_double(row, 4);
    text(5, stock.note);
    stock.status = sqlite3_column_int(row, 6);
    stock.created = sqlite3_column_int64(row, 7);
  }

  sqlite3* handle_ = nullptr;
  sqlite3_stmt* find_ = nullptr;
  sqlite3_stmt* list_ = nullptr;
  sqlite3_stmt* insert_ = nullptr;
};

}  // namespace

std::unique_ptr<Client> sqlite_client() { return std::make_unique<RawSqlite>(); }

}  // namespace sqlweave::bench
