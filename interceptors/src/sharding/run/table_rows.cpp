#include "interceptors/src/sharding/run/table_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "mapper/src/text/strings.hpp"

namespace sqlweave::sharding {
namespace {

// SQLite nests a chain of ORs, and allows a depth of 1,000.
constexpr std::size_t chunk_size = 500;

}  // namespace

std::string RowId::fingerprint() const {
  std::string result;
  for (const Value& part : primary_key) {
    const std::string text = to_string(part);
    result += fmt::format("{}:{}:{}", static_cast<int>(part.kind()), text.size(), text);
  }
  return result;
}

std::vector<std::size_t> TableRows::stored_columns() const {
  std::vector<std::size_t> columns;
  for (std::size_t index = 0; index < schema_.columns.size(); ++index) {
    if (!schema_.columns[index].computed) {
      columns.push_back(index);
    }
  }
  return columns;
}

std::string TableRows::column_list(std::span<const std::size_t> columns, std::string_view qualifier) const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) {
    names.push_back(fmt::format("{}{}{}", qualifier, qualifier.empty() ? "" : ".",
                                quote_name(schema_.columns[column].name, run_.dialect())));
  }
  return text::join(names, ", ");
}

std::string TableRows::id_list(std::string_view qualifier) const {
  return fmt::format("{}, {} AS sw_key", column_list(schema_.primary_key, qualifier),
                     column_list({&schema_.sharding_column, 1}, qualifier));
}

RowIds TableRows::to_ids(std::vector<Row> rows) const {
  RowIds ids;
  std::unordered_set<std::string> seen;
  for (Row& row : rows) {
    RowId id{.key = std::move(row.at(schema_.primary_key.size()))};
    row.pop_back();
    id.primary_key = std::move(row);
    // A join may repeat a row, and an outer join may leave none.
    if (!(id.key.is_null() && id.primary_key.front().is_null()) && seen.insert(id.fingerprint()).second) {
      ids.push_back(std::move(id));
    }
  }
  return ids;
}

std::vector<Match> TableRows::by_primary_key(const RowIds& rows) const {
  std::vector<Match> matches;
  matches.reserve(rows.size());
  for (const RowId& row : rows) {
    matches.push_back({schema_.primary_key, row.primary_key});
  }
  return matches;
}

void TableRows::in_chunks(std::span<const Match> matches, FunctionRef<void(std::span<const Match>)> send) {
  for (std::size_t start = 0; start < matches.size(); start += chunk_size) {
    send(matches.subspan(start, std::min(chunk_size, matches.size() - start)));
  }
}

void TableRows::write_condition(std::span<const Match> matches, SqlWriter& out, FunctionRef<void()> qualify) const {
  const auto column = [&](std::size_t index) -> SqlWriter& {
    qualify();
    return out.name(schema_.columns[index].name);
  };
  const bool one_column = std::all_of(matches.begin(), matches.end(), [&](const Match& match) {
    return match.columns.size() == 1 && match.columns == matches.front().columns && !match.values.front().is_null();
  });
  if (one_column) {
    column(matches.front().columns.front()).append(" IN (");
    for (const Match& match : matches) {
      out.append(&match == matches.data() ? "" : ", ").parameter(match.values.front());
    }
    out.append(")");
    return;
  }
  for (const Match& match : matches) {
    out.append(&match == matches.data() ? "(" : " OR ").append(match.columns.empty() ? "1 = 0" : "");
    for (std::size_t index = 0; index < match.columns.size(); ++index) {
      out.append(index == 0 ? "" : " AND ");
      if (match.values[index].is_null()) {
        column(match.columns[index]).append(" IS NULL");
      } else {
        column(match.columns[index]).append(" = ").parameter(match.values[index]);
      }
    }
  }
  out.append(")");
}

RowIds TableRows::find(std::span<const int> tables, std::span<const Match> matches, std::string_view locking) {
  const std::string columns = id_list();
  std::vector<Sql> statements;
  in_chunks(matches, [&](std::span<const Match> chunk) {
    // One statement serves as many tables as its placeholders allow.
    constexpr std::size_t most_values = 10'000;
    constexpr std::size_t most_tables = 256;
    SqlWriter out(run_.dialect());
    for (std::size_t index = 0, terms = 0; index < tables.size(); ++index) {
      const bool wrapped = tables.size() > 1;
      out.append(terms++ == 0 ? "" : " UNION ALL ").append(wrapped ? "SELECT * FROM (" : "");
      write_condition(chunk, out.append(fmt::format("SELECT {} FROM {} WHERE ", columns, name(tables[index]))), [] {});
      out.append(locking).append(wrapped ? ") AS sw_branch" : "");
      if (index + 1 == tables.size() || terms == most_tables || out.parameter_count() > most_values) {
        statements.push_back(out.finish());
        terms = 0;
      }
    }
  });
  BufferedRows found;
  run_.send(std::move(statements), &found);
  return to_ids(std::move(found.rows()));
}

RowIds TableRows::find_from_id(const Value& first) {
  const std::size_t id = schema_.generated_id.value_or(0);
  BufferedRows found;
  run_.send(Sql::of(fmt::format("SELECT {} FROM {} WHERE {} >= ?", id_list(), name(old_table), column_list({&id, 1})),
                    run_.dialect(), {first}),
            &found);
  return to_ids(std::move(found.rows()));
}

std::map<int, RowIds> TableRows::by_shard(const RowIds& rows) {
  std::vector<ValueView> keys;
  for (const RowId& row : rows) {
    if (!row.key.is_null()) {
      keys.push_back(row.key.view());
    }
  }
  std::vector<int> shards(keys.size());
  run_.place(table_, keys, shards);
  std::map<int, RowIds> groups;
  auto shard = shards.begin();
  for (const RowId& row : rows) {
    if (!row.key.is_null()) {
      groups[*shard++].push_back(row);
    }
  }
  return groups;
}

std::int64_t TableRows::send_where(const std::string& head, std::span<const Match> matches, std::string_view tail) {
  std::int64_t count = 0;
  in_chunks(matches, [&](std::span<const Match> chunk) {
    SqlWriter out(run_.dialect());
    write_condition(chunk, out.append(head).append(" WHERE "), [] {});
    count += run_.send(out.append(tail).finish());
  });
  return count;
}

std::int64_t TableRows::copy(int from, int to, const RowIds& rows, bool replacing) {
  // PostgreSQL has no REPLACE. MySQL needs it, as deleting a row that is not there would lock the gap.
  if (replacing && run_.dialect() == Dialect::postgresql) {
    erase(to, rows);
    return copy_unless_present(from, to, rows);
  }
  // REPLACE locks gaps in unique indexes, but only it lets several rows trade their unique values.
  if (replacing && run_.dialect() == Dialect::mysql && rows.size() == 1) {
    std::vector<std::string> assignments;
    for (const std::size_t column : stored_columns()) {
      assignments.push_back(column_list({&column, 1}, name(to)) + " = " + column_list({&column, 1}, name(from)));
    }
    return send_where(copy_head("INSERT", from, to), by_primary_key(rows),
                      " ON DUPLICATE KEY UPDATE " + text::join(assignments, ", "));
  }
  return send_where(copy_head(replacing ? "REPLACE" : "INSERT", from, to), by_primary_key(rows));
}

std::string TableRows::copy_head(std::string_view verb, int from, int to) const {
  return fmt::format("{0} INTO {1} ({2}) {3}SELECT {2} FROM {4}", verb, name(to), column_list(stored_columns()),
                     to == old_table && schema_.id_always_generated ? "OVERRIDING SYSTEM VALUE " : "", name(from));
}

std::int64_t TableRows::copy_unless_present(int from, int to, const RowIds& rows) {
  return send_where(copy_head("INSERT", from, to), by_primary_key(rows),
                    fmt::format(" ON CONFLICT ({}) DO NOTHING", column_list(schema_.primary_key)));
}

void TableRows::require_visible_copies(const RowIds& rows) {
  if (run_.dialect() != Dialect::postgresql || run_.state(table_).policy != Policy::doubleWriteAndReadOld ||
      run_.explaining() || run_.database().transaction_options().isolation == Isolation::read_committed) {
    return;
  }
  for (const auto& [shard, group] : by_shard(rows)) {
    copy_unless_present(old_table, shard, group);
  }
}

void TableRows::erase(int from, const RowIds& rows) { send_where("DELETE FROM " + name(from), by_primary_key(rows)); }

void TableRows::move_home(const RowIds& rows) {
  const bool back = run_.state(table_).policy == Policy::writeOldAndDoubleRead;
  for (const auto& [shard, group] : by_shard(rows)) {
    const int from = back ? shard : old_table;
    if (copy(from, back ? old_table : shard, group) > 0) {
      erase(from, group);
    }
  }
}

void TableRows::mirror(const RowIds& gone, const RowIds& present) {
  for (const auto& [shard, group] : by_shard(gone)) {
    erase(shard, group);
  }
  for (const auto& [shard, group] : by_shard(present)) {
    copy(old_table, shard, group, true);
  }
}

void TableRows::reserve_stage() {
  // Elsewhere transactions do not see each other's staged rows. On MySQL they would wait on them, and deadlock.
  if (run_.dialect() == Dialect::mysql) {
    run_.lock_shards(table_, PolicyFence::LockMode::in_turn);
  }
}

std::vector<Row> TableRows::take_stage() {
  std::vector<std::string> columns;
  for (const Column& column : schema_.columns) {
    const std::string quoted = quote_name(column.name, run_.dialect());
    // MySQL prints only six digits of a FLOAT.
    const bool widen = run_.dialect() == Dialect::mysql && column.declared_type.starts_with("float");
    columns.push_back(widen ? fmt::format("CAST({} AS DOUBLE)", quoted) : quoted);
  }
  BufferedRows staged;
  run_.send(Sql::of(fmt::format("SELECT {} FROM {}", text::join(columns, ", "), name(stage_table)), run_.dialect()),
            &staged);
  empty_stage();
  return std::move(staged.rows());
}

void TableRows::empty_stage() { run_.send(Sql::of("DELETE FROM " + name(stage_table), run_.dialect())); }

}  // namespace sqlweave::sharding
