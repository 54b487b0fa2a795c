#include "tests/bench/database_clients.hpp"

#include <soci/mysql/soci-mysql.h>
#include <soci/postgresql/soci-postgresql.h>
#include <soci/soci.h>
#include <soci/sqlite3/soci-sqlite3.h>

#include <array>
#include <charconv>
#include <stdexcept>

#include "session/src/driver/mysql/link.hpp"
#include "session/src/driver/postgresql/setup.hpp"

namespace sqlweave::bench {
namespace {

using namespace sqlite_api;

constexpr std::size_t column_count = 8;

void require(bool succeeded, const char* what) {
  if (!succeeded) {
    throw std::runtime_error(std::string("a baseline failed to ") + what);
  }
}

std::unique_ptr<soci::session> connect(const driver::Url& url, const std::string& create_table) {
  if (url.dialect == Dialect::mysql) {
    return std::make_unique<soci::session>(*soci::factory_mysql(), driver::mysql::Setup(url).connect_string);
  }
  const bool sqlite = url.dialect == Dialect::sqlite;
  auto session = sqlite ? std::make_unique<soci::session>(*soci::factory_sqlite3(), ":memory:")
                        : std::make_unique<soci::session>(*soci::factory_postgresql(),
                                                          driver::postgresql::Setup(url).connect_string);
  *session << (sqlite ? create_table : "SET search_path = " + url.options.at("currentschema"));
  return session;
}

/// Without SQLite's mutex, and without copying what it binds.
class RawSqlite final : public Client {
 public:
  explicit RawSqlite(const std::string& create_table) {
    require(sqlite3_open_v2(":memory:", &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr) == SQLITE_OK,
            "open");
    run(create_table.c_str());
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

/// SOCI opens the connection and its transactions, off the clock.
class ConnectedClient : public Client {
 public:
  ConnectedClient(const driver::Url& url, const std::string& create_table) : session_(connect(url, create_table)) {}

  void begin() final { session_->begin(); }
  void end(bool commit) final { commit ? session_->commit() : session_->rollback(); }

 protected:
  std::unique_ptr<soci::session> session_;
};

/// Server-side prepared statements, whose binary rows land in buffers that are bound once.
class RawMysql final : public ConnectedClient {
 public:
  explicit RawMysql(const driver::Url& url) : ConnectedClient(url, {}) {
    const auto text = [&](std::size_t column) {
      return MYSQL_BIND{.length = &lengths_[column],
                        .buffer = texts_[column].data(),
                        .buffer_length = texts_[column].size(),
                        .buffer_type = MYSQL_TYPE_STRING};
    };
    const auto number = [](void* target, enum_field_types type) {
      return MYSQL_BIND{.buffer = target, .buffer_type = type};
    };
    std::array binds{number(&row_.id, MYSQL_TYPE_LONGLONG),
                     text(0),
                     text(1),
                     number(&row_.quantity, MYSQL_TYPE_LONG),
                     number(&row_.price, MYSQL_TYPE_DOUBLE),
                     text(2),
                     number(&row_.status, MYSQL_TYPE_LONG),
                     number(&row_.created, MYSQL_TYPE_LONGLONG)};
    for (MYSQL_STMT* statement : {find_.get(), list_.get(), insert_.get()}) {
      require(!mysql_stmt_bind_param(statement, binds.data()), "bind");
      require(statement == insert_.get() || !mysql_stmt_bind_result(statement, binds.data()), "bind");
    }
  }

  std::optional<Stock> find(std::int64_t id) override {
    std::optional<Stock> stock;
    for (select(find_.get(), id); mysql_stmt_fetch(find_.get()) == 0;) {
      read(stock.emplace());
    }
    return stock;
  }

  std::vector<Stock> list(std::int64_t first_id) override {
    std::vector<Stock> stocks;
    for (select(list_.get(), first_id); mysql_stmt_fetch(list_.get()) == 0;) {
      read(stocks.emplace_back());
    }
    return stocks;
  }

  std::int64_t insert(const Stock& stock) override {
    row_ = {.id = stock.id,
            .quantity = stock.quantity,
            .price = stock.price,
            .status = stock.status,
            .created = stock.created};
    std::size_t column = 0;
    for (const std::string* text : {&stock.warehouse_no, &stock.sku, &stock.note}) {
      lengths_[column] = text->copy(texts_[column].data(), texts_[column].size());
      ++column;
    }
    require(mysql_stmt_execute(insert_.get()) == 0, "insert");
    return static_cast<std::int64_t>(mysql_stmt_affected_rows(insert_.get()));
  }

 private:
  using Statement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;

  Statement prepare(std::string_view sql) {
    Statement statement(mysql_stmt_init(static_cast<soci::mysql_session_backend*>(session_->get_backend())->conn_),
                        mysql_stmt_close);
    require(mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) == 0, "prepare");
    return statement;
  }

  void select(MYSQL_STMT* statement, std::int64_t id) {
    row_.id = id;
    require(mysql_stmt_execute(statement) == 0, "select");
  }

  void read(Stock& stock) const {
    stock = {row_.id,
             {texts_[0].data(), lengths_[0]},
             {texts_[1].data(), lengths_[1]},
             row_.quantity,
             row_.price,
             {texts_[2].data(), lengths_[2]},
             row_.status,
             row_.created};
  }

  Stock row_;
  std::array<std::array<char, 256>, 3> texts_{};
  std::array<unsigned long, 3> lengths_{};
  Statement find_ = prepare(find_sql);
  Statement list_ = prepare(list_sql);
  Statement insert_ = prepare(insert_sql);
};

/// Named statements, with values as text.
class RawPostgresql final : public ConnectedClient {
 public:
  explicit RawPostgresql(const driver::Url& url)
      : ConnectedClient(url, {}),
        handle_(static_cast<soci::postgresql_session_backend*>(session_->get_backend())->conn_) {
    for (const auto& [name, sql] : {std::pair{"find", find_sql}, {"list", list_sql}, {"insert", insert_sql}}) {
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

  std::int64_t insert(const Stock& stock) override {
    const Result result = run("insert", std::array{spell(0, stock.id), stock.warehouse_no.c_str(), stock.sku.c_str(),
                                                   spell(3, stock.quantity), spell(4, stock.price), stock.note.c_str(),
                                                   spell(6, stock.status), spell(7, stock.created)});
    return std::strtoll(PQcmdTuples(result.get()), nullptr, 10);
  }

 private:
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

  template <class Number>
  const char* spell(std::size_t slot, Number number) {
    *std::to_chars(digits_[slot].begin(), digits_[slot].end() - 1, number).ptr = '\0';
    return digits_[slot].data();
  }

  template <std::size_t Count>
  Result run(const char* name, const std::array<const char*, Count>& values) {
    Result result(PQexecPrepared(handle_, name, Count, values.data(), nullptr, nullptr, 0), PQclear);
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
  std::array<std::array<char, 32>, column_count> digits_{};
};

/// Statements that are prepared once, with `into` and `use` bound to members.
class PreparedSoci final : public ConnectedClient {
 public:
  PreparedSoci(const driver::Url& url, const std::string& create_table)
      : ConnectedClient(url, create_table),
        find_(select(find_sql)),
        list_(select(list_sql)),
        insert_((session_->prepare << numbered(insert_sql, ":p"), soci::use(row_.id), soci::use(row_.warehouse_no),
                 soci::use(row_.sku), soci::use(row_.quantity), soci::use(row_.price), soci::use(row_.note),
                 soci::use(row_.status), soci::use(row_.created))) {}

  std::optional<Stock> find(std::int64_t id) override {
    key_ = id;
    return find_.execute(true) ? std::optional(row_) : std::nullopt;
  }

  std::vector<Stock> list(std::int64_t first_id) override {
    key_ = first_id;
    std::vector<Stock> stocks;
    for (bool found = list_.execute(true); found; found = list_.fetch()) {
      stocks.push_back(row_);
    }
    return stocks;
  }

  std::int64_t insert(const Stock& stock) override {
    row_ = stock;
    insert_.execute(true);
    return insert_.get_affected_rows();
  }

 private:
  soci::statement select(const char* sql) {
    return (session_->prepare << numbered(sql, ":p"), soci::into(row_.id), soci::into(row_.warehouse_no),
            soci::into(row_.sku), soci::into(row_.quantity), soci::into(row_.price), soci::into(row_.note),
            soci::into(row_.status), soci::into(row_.created), soci::use(key_));
  }

  Stock row_;
  std::int64_t key_ = 0;
  soci::statement find_;
  soci::statement list_;
  soci::statement insert_;
};

}  // namespace

std::string numbered(std::string_view sql, std::string_view prefix) {
  std::string text;
  int count = 0;
  for (const char c : sql) {
    text += c == '?' ? std::string(prefix) + std::to_string(++count) : std::string(1, c);
  }
  return text;
}

std::int64_t Client::insert_all(const std::vector<Stock>& stocks) {
  std::int64_t count = 0;
  for (const Stock& stock : stocks) {
    count += insert(stock);
  }
  return count;
}

std::unique_ptr<Client> raw_client(const std::string& url, const std::string& create_table) {
  const driver::Url parsed = driver::Url::parse(url);
  if (parsed.dialect == Dialect::sqlite) {
    return std::make_unique<RawSqlite>(create_table);
  }
  if (parsed.dialect == Dialect::mysql) {
    return std::make_unique<RawMysql>(parsed);
  }
  return std::make_unique<RawPostgresql>(parsed);
}

std::unique_ptr<Client> soci_client(const std::string& url, const std::string& create_table) {
  return std::make_unique<PreparedSoci>(driver::Url::parse(url), create_table);
}

}  // namespace sqlweave::bench
