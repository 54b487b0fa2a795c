#include <soci/mysql/soci-mysql.h>
#include <soci/session.h>

#include <array>
#include <charconv>

#include "tests/bench/database_clients.hpp"

namespace sqlweave::bench {
namespace {

/// Server-side prepared statements, whose binary rows land in buffers that are bound once.
class RawMysql final : public ConnectedClient {
 public:
  explicit RawMysql(const std::string& url) : ConnectedClient(url) {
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

  /// One statement, as text.
  std::int64_t insert_all(const std::vector<Stock>& stocks) override {
    sql_ = insert_head;
    for (const Stock& stock : stocks) {
      sql_ += '(';
      append(stock.id, stock.warehouse_no, stock.sku, stock.quantity, stock.price, stock.note, stock.status,
             stock.created);
      sql_.back() = ')';
      sql_ += ',';
    }
    require(mysql_real_query(handle_, sql_.data(), sql_.size() - 1) == 0, "insert");
    return static_cast<std::int64_t>(mysql_affected_rows(handle_));
  }

 private:
  using Statement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;

  Statement prepare(std::string_view sql) {
    Statement statement(mysql_stmt_init(handle_), mysql_stmt_close);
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

  template <class... Values>
  void append(const Values&... values) {
    ((append_literal(values), sql_ += ','), ...);
  }

  template <class Number>
  void append_literal(Number number) {
    sql_.append(spelling_.data(), std::to_chars(spelling_.begin(), spelling_.end(), number).ptr);
  }

  void append_literal(const std::string& text) {
    sql_ += '\'';
    sql_.append(spelling_.data(), mysql_real_escape_string(handle_, spelling_.data(), text.data(), text.size()));
    sql_ += '\'';
  }

  MYSQL* handle_ = static_cast<soci::mysql_session_backend*>(session_->get_backend())->conn_;
  std::string sql_;
  std::array<char, 256> spelling_{};
  Stock row_;
  std::array<std::array<char, 256>, 3> texts_{};
  std::array<unsigned long, 3> lengths_{};
  Statement find_ = prepare(find_sql);
  Statement list_ = prepare(list_sql);
  Statement insert_ = prepare(insert_sql);
};

}  // namespace

std::unique_ptr<Client> mysql_client(const std::string& url) { return std::make_unique<RawMysql>(url); }

}  // namespace sqlweave::bench
