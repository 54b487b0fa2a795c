#include "session/src/migration/rows/comparison.hpp"

#include <fmt/core.h>

#include "mapper/src/text/strings.hpp"

namespace sqlweave::migration {
namespace {

/// One key's rows in a shard.
struct KeyCount {
  Value key;
  std::int64_t rows = 0;
  std::int64_t matched = 0;    ///< Those that the join found in the old table.
  std::int64_t different = 0;  ///< Of the matched.
  bool misplaced = false;
};

/// Joins the old table, as `o`, to a shard's row.
std::string same_row(const Site& site, std::string_view copy, bool with_key) {
  std::vector<std::size_t> columns = site.schema.primary_key;
  if (with_key) {
    columns.push_back(site.schema.sharding_column);
  }
  std::vector<std::string> tests;
  tests.reserve(columns.size());
  for (const std::size_t column : columns) {
    tests.push_back(fmt::format("o.{0} = {1}.{0}", site.column(column), copy));
  }
  return text::join(tests, " AND ");
}

/// Byte for byte, whatever the collation, and also for types that have no `=`.
std::string identical(const Site& site, std::string_view copy) {
  const auto values = [&](std::string_view table) {
    std::vector<std::string> list;
    for (const Column& column : site.schema.columns) {
      const std::string value = fmt::format("{}.{}", table, site.quoted(column.name));
      if (column.computed) {
        continue;
      }
      if (column.collation.empty() || site.dialect() == Dialect::postgresql) {
        list.push_back(value);
      } else {
        list.push_back(site.dialect() == Dialect::mysql ? "CAST(" + value + " AS BINARY)" : value + " COLLATE BINARY");
      }
    }
    return text::join(list, ", ");
  };
  if (site.dialect() == Dialect::postgresql) {
    return fmt::format("record_image_eq(ROW({}), ROW({}))", values("o"), values(copy));
  }
  return fmt::format("({}) {} ({})", values("o"), site.dialect() == Dialect::mysql ? "<=>" : "IS", values(copy));
}

enum class Against : std::uint8_t { nothing, live_rows, originals };

std::vector<KeyCount> count_by_key(Site& site, int shard, const KeyRange& range, Against against) {
  // The plus keeps SQLite from choosing an index on the key, and reading beyond the range.
  const std::string key = (site.dialect() == Dialect::sqlite ? "+s." : "s.") + site.column(site.schema.sharding_column);
  const std::string original = against == Against::nothing ? "NULL" : "o." + site.column(site.schema.primary_key[0]);
  SqlWriter out(site.dialect());
  out.append(fmt::format("SELECT {}, COUNT(*), COUNT({}), ", key, original));
  out.append(against == Against::originals
                 ? fmt::format("COUNT(CASE WHEN {} THEN NULL ELSE {} END)", identical(site, "s"), original)
                 : "0");
  out.append(" FROM " + by_primary_key(site, site.rule.shard_name(shard), "s"));
  if (against != Against::nothing) {
    out.append(fmt::format(" LEFT JOIN {} ON {}", by_primary_key(site, site.rule.name, "o"),
                           same_row(site, "s", against == Against::originals)));
  }
  write_range(out.append(" WHERE "), site, "s", range);

  std::vector<KeyCount> counts;
  for (Row& row : site.database.query(out.append(" GROUP BY " + key).finish())) {
    const ValueView value = row[0].view();
    sharding::ShardSet homes;
    site.directory.locate(site.database, site.schema, {&value, 1}, sharding::ShardDirectory::Lookup::snapshot, homes);
    counts.push_back({std::move(row[0]), row[1].as<std::int64_t>(), row[2].as<std::int64_t>(),
                      row[3].as<std::int64_t>(), !homes.contains(shard)});
  }
  return counts;
}

}  // namespace

Findings& Findings::operator+=(const Findings& other) {
  rows += other.rows;
  differences.missing += other.differences.missing;
  differences.extra += other.differences.extra;
  differences.different += other.differences.different;
  differences.misplaced += other.differences.misplaced;
  return *this;
}

void in_snapshot(const Site& site, FunctionRef<void()> work) {
  const Isolation isolation =
      site.dialect() == Dialect::sqlite ? Isolation::database_default : Isolation::repeatable_read;
  site.database.atomically({.isolation = isolation, .read_only = true}, [&] {
    if (site.dialect() == Dialect::postgresql) {
      // The other joins would read the whole old table for each shard and each range.
      site.database.run(
          "SELECT set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', "
          "true), set_config('jit', 'off', true)");
    }
    work();
  });
}

Findings compare_copies(Site& site, const KeyRange& range) {
  SqlWriter out(site.dialect());
  write_range(out.append(fmt::format("SELECT COUNT(*) FROM {} WHERE ", by_primary_key(site, site.rule.name, "o"))),
              site, "o", range);
  Findings found{.rows = site.database.query(out.finish()).at(0).at(0).as<std::int64_t>()};
  // A copy counts only with its original's key and in that key's shard, so no original is matched twice.
  Differences& differences = found.differences;
  differences.missing = found.rows;
  for (int shard = 0; shard < site.rule.shard_count; ++shard) {
    for (const KeyCount& count : count_by_key(site, shard, range, Against::originals)) {
      if (count.misplaced) {
        differences.misplaced += count.rows;
      } else {
        differences.missing -= count.matched;
        differences.extra += count.rows - count.matched;
        differences.different += count.different;
      }
    }
  }
  return found;
}

Findings check_placement(Site& site, int shard, const KeyRange& range, bool old_is_live) {
  Findings found;
  for (const KeyCount& count : count_by_key(site, shard, range, old_is_live ? Against::live_rows : Against::nothing)) {
    found += {count.rows, {.extra = count.matched, .misplaced = count.misplaced ? count.rows : 0}};
  }
  return found;
}

void purge_wrong_copies(Site& site, const KeyRange& range) {
  for (int shard = 0; shard < site.rule.shard_count; ++shard) {
    const std::string table = site.quoted(site.rule.shard_name(shard));
    const auto delete_in_range = [&] {
      SqlWriter out(site.dialect());
      write_range(out.append(fmt::format("DELETE FROM {} WHERE ", table)), site, table, range);
      return out;
    };
    site.database.execute(
        delete_in_range()
            .append(fmt::format(" AND NOT EXISTS (SELECT 1 FROM {} AS o WHERE {} AND {})", site.quoted(site.rule.name),
                                same_row(site, table, true), identical(site, table)))
            .finish(),
        nullptr);
    for (KeyCount& count : count_by_key(site, shard, range, Against::nothing)) {
      if (count.misplaced) {
        SqlWriter out = delete_in_range();
        out.append(fmt::format(" AND {} = ", site.column(site.schema.sharding_column))).parameter(std::move(count.key));
        site.database.execute(out.finish(), nullptr);
      }
    }
  }
}

}  // namespace sqlweave::migration
