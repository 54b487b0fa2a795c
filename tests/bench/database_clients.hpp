#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// The same work, written against each API.
namespace sqlweave::bench {

struct Stock {
  std::int64_t id = 0;
  std::string warehouse_no;
  std::string sku;
  std::int32_t quantity = 0;
  double price = 0;
  std::string note;
  std::int32_t status = 0;
  std::int64_t created = 0;
};

/// Each `?` is for the client to spell in its own way.
inline constexpr const char* find_sql =
    "SELECT id, warehouse_no, sku, quantity, price, note, status, created FROM stock WHERE id = ?";
inline constexpr const char* list_sql =
    "SELECT id, warehouse_no, sku, quantity, price, note, status, created FROM stock WHERE id >= ? ORDER BY id LIMIT "
    "1000";
inline constexpr const char* insert_sql =
    "INSERT INTO stock (id, warehouse_no, sku, quantity, price, note, status, created) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

/// With `prefix` and a number from 1 for each `?`.
[[nodiscard]] std::string numbered(std::string_view sql, std::string_view prefix);

/// Has its statements prepared, and is connected to a database that has the table.
class Client {
 public:
  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  virtual std::optional<Stock> find(std::int64_t id) = 0;
  virtual std::vector<Stock> list(std::int64_t first_id) = 0;
  virtual std::int64_t insert(const Stock& stock) = 0;
  virtual std::int64_t insert_all(const std::vector<Stock>& stocks);

  virtual void begin() = 0;
  virtual void end(bool commit) = 0;
};

/// On SQLite each has its own database in memory, and runs `create_table` there.
[[nodiscard]] std::unique_ptr<Client> raw_client(const std::string& url, const std::string& create_table);
[[nodiscard]] std::unique_ptr<Client> soci_client(const std::string& url, const std::string& create_table);

}  // namespace sqlweave::bench
