#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "interceptors/src/sharding/run/run.hpp"

namespace sqlweave::sharding {

/// The rows in which these columns have these values. Without columns, no rows.
struct Match {
  std::vector<std::size_t> columns;
  Row values;
};

/// Enough of a row to find it again.
struct RowId {
  Row primary_key;
  Value key;

  /// Equal for equal primary keys as the database returns them.
  [[nodiscard]] std::string fingerprint() const;
};

using RowIds = std::vector<RowId>;

/// Finds, copies and deletes one sharded table's rows by their keys, a few hundred to a statement.
class TableRows {
 public:
  TableRows(Run& run, ShardedTable& table) : run_(run), table_(table), schema_(run.current_schema(table)) {}

  [[nodiscard]] const TableSchema& schema() const noexcept { return schema_; }
  /// All but the computed ones.
  [[nodiscard]] std::vector<std::size_t> stored_columns() const;
  [[nodiscard]] std::string column_list(std::span<const std::size_t> columns, std::string_view qualifier = {}) const;
  /// The primary key's columns, then the sharding column: what `to_ids` expects.
  [[nodiscard]] std::string id_list(std::string_view qualifier = {}) const;
  [[nodiscard]] RowIds to_ids(std::vector<Row> rows) const;
  [[nodiscard]] std::vector<Match> by_primary_key(const RowIds& rows) const;

  /// Calls `send` with each chunk of the matches.
  static void in_chunks(std::span<const Match> matches, FunctionRef<void(std::span<const Match>)> send);
  /// Writes a condition that holds for the rows that any of the matches describes.
  void write_condition(std::span<const Match> matches, SqlWriter& out, FunctionRef<void()> qualify) const;

  /// The rows that match, as the transaction sees them.
  [[nodiscard]] RowIds find(std::span<const int> tables, std::span<const Match> matches, std::string_view locking = {});
  /// Locks the rows that match.
  [[nodiscard]] RowIds lock(std::span<const int> tables, std::span<const Match> matches) {
    return find(tables, matches, run_.dialect() == Dialect::sqlite ? "" : " FOR UPDATE");
  }
  [[nodiscard]] RowIds lock(int table, std::span<const Match> matches) { return lock({&table, 1}, matches); }
  /// The old table's rows from this generated id on, as far as the transaction sees them.
  [[nodiscard]] RowIds find_from_id(const Value& first);

  /// Rows without a key belong in no shard, and are left out.
  [[nodiscard]] std::map<int, RowIds> by_shard(const RowIds& rows);

  std::int64_t copy(int from, int to, const RowIds& rows, bool replacing = false);
  void erase(int from, const RowIds& rows);
  /// Puts rows on the side that takes new ones under a divided policy. They must be locked.
  void move_home(const RowIds& rows);

  /// Before a double write deletes these locked rows. A PostgreSQL snapshot would leave behind a copy that a backfill
  /// has made since it began; this fails it with a retryable `DatabaseError` instead.
  void require_visible_copies(const RowIds& rows);
  /// After a double write: drops the copies of `gone`, then copies `present` from the old table afresh.
  void mirror(const RowIds& gone, const RowIds& present);

  /// Returns the stage's rows whole, with a value for each of the schema's columns, and empties it.
  [[nodiscard]] std::vector<Row> take_stage();
  void empty_stage();
  /// Call before filling the stage.
  void reserve_stage();

 private:
  [[nodiscard]] std::string name(int table) const { return quote_name(table_.physical_name(table), run_.dialect()); }
  std::int64_t send_where(const std::string& head, std::span<const Match> matches, std::string_view tail = {});
  [[nodiscard]] std::string copy_head(std::string_view verb, int from, int to) const;
  /// For PostgreSQL, which reports a serialization failure if the row is present but newer than the snapshot.
  std::int64_t copy_unless_present(int from, int to, const RowIds& rows);

  Run& run_;
  ShardedTable& table_;
  const TableSchema& schema_;
};

}  // namespace sqlweave::sharding
