#pragma once

#include <cstdint>
#include <random>
#include <sqlweave/sqlweave.hpp>
#include <vector>

namespace sqlweave::soak {

/// What the caller was told about a write.
enum class Told : std::uint8_t { done, undone, in_doubt };

/// One write's rows in the tables `plain` and `split`, which all carry its number.
struct Write {
  std::int64_t number = 0;
  std::int64_t rows = 0;
  Told told = Told::undone;
};

/// The statements that a client needs, for the namespace `test`.
extern const char* const statements;

/// One thread's random work, which uses a connection in every way that there is. It keeps a ledger of its writes.
class Client {
 public:
  Client(const SessionFactory& factory, std::int64_t first_number);

  /// Returns false if a lost link or a conflict stopped the work. Any other error is thrown.
  bool work();

  [[nodiscard]] const std::vector<Write>& ledger() const noexcept { return ledger_; }

 private:
  void write(Write& entry);
  void read();
  [[nodiscard]] int pick(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }

  Session session_;
  std::int64_t next_number_;
  std::minstd_rand random_;
  std::vector<Write> ledger_;
};

}  // namespace sqlweave::soak
