#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/bench/stock.hpp"

namespace soci {
class session;
}

// The same work, written against each API.
namespace sqlweave::bench {

inline constexpr std::int64_t batch_rows = 1000;
inline constexpr std::string_view insert_head =
    std::string_view(insert_sql).substr(0, std::string_view(insert_sql).rfind('('));

/// With `prefix` and a number from 1 for each `?`.
[[nodiscard]] std::string numbered(std::string_view sql, std::string_view prefix);

inline void require(bool succeeded, const char* what) {
  if (!succeeded) {
    throw std::runtime_error(std::string("a contender failed to ") + what);
  }
}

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
  /// Takes `batch_rows` of them.
  virtual std::int64_t insert_all(const std::vector<Stock>& stocks) = 0;

  virtual void begin() = 0;
  virtual void end(bool commit) = 0;
};

/// SOCI opens the connection and its transactions, off the clock.
class ConnectedClient : public Client {
 public:
  explicit ConnectedClient(const std::string& url);
  ~ConnectedClient() override;

  void begin() final;
  void end(bool commit) final;

 protected:
  std::unique_ptr<soci::session> session_;
};

[[nodiscard]] std::unique_ptr<Client> sqlite_client();
[[nodiscard]] std::unique_ptr<Client> mysql_client(const std::string& url);
[[nodiscard]] std::unique_ptr<Client> postgresql_client(const std::string& url);

/// On SQLite each has its own database in memory, which it fills.
[[nodiscard]] std::unique_ptr<Client> raw_client(const std::string& url);
[[nodiscard]] std::unique_ptr<Client> soci_client(const std::string& url);

}  // namespace sqlweave::bench
