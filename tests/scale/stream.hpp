#pragma once

#include <chrono>
#include <cstdint>
#include <sqlweave/sqlweave.hpp>
#include <string>
#include <string_view>

#include "tests/support/test_database.hpp"

// A table of stock movements in 128 shards, whose every row can be worked out from its id.
namespace sqlweave::scale {

struct Movement {
  std::int64_t id = 0;
  Timestamp moved_at;
  std::string warehouse_no;
  std::string sku;
  std::string reason;
  std::int64_t quantity = 0;
};
SQLWEAVE_FIELDS(Movement, id, moved_at, warehouse_no, sku, reason, quantity)

constexpr std::string_view table = "st_stock_stream";

[[nodiscard]] Movement movement(std::int64_t id);
[[nodiscard]] std::uint64_t hash_of(const Movement& row);

/// Stands for a set of rows, in any order.
struct Digest {
  void add(const Movement& row) {
    ++count;
    checksum += hash_of(row);
  }
  void remove(const Movement& row) {
    --count;
    checksum -= hash_of(row);
  }

  std::int64_t count = 0;
  std::uint64_t checksum = 0;
};

/// Creates the table and its shards.
[[nodiscard]] SessionFactory open_stream(const testing::TestDatabase& database, std::string_view policy);

/// Inserts the rows from 1 to `count`, and reports the rate.
Digest insert_rows(const SessionFactory& factory, std::int64_t count);

/// Reads the whole table through one cursor and reports the rate. Throws unless it holds just the expected rows.
void read_back(const SessionFactory& factory, const Digest& expected);

/// Prints how long a step on so many rows took, and the most memory that the process has held so far.
void report(std::string_view step, std::int64_t rows, std::chrono::steady_clock::time_point began);

[[nodiscard]] double peak_megabytes();

}  // namespace sqlweave::scale
