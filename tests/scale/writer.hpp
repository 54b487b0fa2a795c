#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <random>

#include "tests/scale/stream.hpp"

namespace sqlweave::scale {

constexpr std::int64_t writer_count = 4;

/// Inserts, corrects and deletes rows, old and new, and knows from the answers what each must now hold.
/// Its rows are those whose id leaves the remainder `number`, so no other writer changes them.
class Writer {
 public:
  Writer(const SessionFactory& factory, std::int64_t number, std::int64_t old_rows);

  /// One write and a read of its row. Throws if either disagrees with the earlier writes.
  void write();

  /// Turns the digest of the old rows into that of the rows after its writes.
  void apply_to(Digest& digest) const;

  std::int64_t writes = 0;
  std::int64_t retries = 0;
  std::chrono::steady_clock::duration slowest{};

 private:
  [[nodiscard]] std::optional<Movement> current(std::int64_t id) const;
  template <class Call>
  auto retrying(Call call);

  Session session_;
  std::int64_t old_rows_;
  std::int64_t first_id_;
  std::int64_t next_id_;
  std::mt19937_64 random_;
  /// How often each row that it has written was corrected; nothing once it is deleted.
  std::map<std::int64_t, std::optional<int>> corrections_;
};

}  // namespace sqlweave::scale
