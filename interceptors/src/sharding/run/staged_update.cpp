#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "interceptors/src/sharding/run/assignments.hpp"
#include "interceptors/src/sharding/run/changes.hpp"
#include "interceptors/src/sharding/run/conflicts.hpp"

namespace sqlweave::sharding {
namespace {

/// Puts the rows that an UPDATE made in the place of those that it was given.
class WriteBack {
 public:
  WriteBack(Run& run, const Statement& statement, RowIds before, std::vector<Row> after)
      : run_(run),
        table_(statement.target()),
        rows_(run, table_),
        schema_(rows_.schema()),
        assignments_(statement, schema_),
        policy_(run.state(table_).policy),
        before_(std::move(before)),
        after_(std::move(after)),
        shards_(after_.size()) {}

  void run() {
    restore_order();
    std::vector<ValueView> keys;
    RowIds written;
    for (const Row& row : after_) {
      keys.push_back(row[schema_.sharding_column].view());
      written.push_back({pick(row, schema_.primary_key), row[schema_.sharding_column]});
    }
    run_.place(table_, keys, shards_);

    // A row that keeps its primary key and its table is updated in place, so that whoever waits for its lock finds it.
    std::unordered_map<std::string, std::pair<int, const RowId*>> leaving;
    const std::map<int, RowIds> groups = rows_.by_shard(before_);
    for (const auto& [shard, group] : groups) {
      for (const RowId& row : group) {
        leaving[row.fingerprint()] = {home(shard), &row};
      }
    }
    const std::vector<std::int64_t> former_ids = ids_before();
    std::vector<bool> stays(after_.size());
    for (std::size_t index = 0; index < after_.size(); ++index) {
      const auto former = leaving.find(written[index].fingerprint());
      stays[index] = former != leaving.end() && former->second.first == home(shards_[index]);
      if (stays[index]) {
        leaving.erase(former);
      }
    }
    std::map<int, RowIds> gone;
    for (const auto& [fingerprint, place] : leaving) {
      gone[place.first].push_back(*place.second);
    }
    for (const auto& [table, group] : gone) {
      rows_.erase(table, group);
    }

    if (!writes_twice(policy_)) {
      check_other_tables(former_ids);
    }
    std::vector<Sql> statements;
    for (const bool in_place : {true, false}) {
      for (std::size_t index = 0; index < after_.size(); ++index) {
        if (stays[index] == in_place) {
          statements.push_back(in_place ? update(index) : insert(index));
        }
      }
    }
    run_.send(std::move(statements));
    if (writes_twice(policy_)) {
      rows_.mirror(before_, written);
    }
  }

 private:
  static Row pick(const Row& row, const std::vector<std::size_t>& columns) {
    Row values;
    values.reserve(columns.size());
    for (const std::size_t column : columns) {
      values.push_back(row[column]);
    }
    return values;
  }

  /// MySQL's `SET position = position + 1 ORDER BY position DESC` collides in any order but that of `before_`.
  void restore_order() {
    std::unordered_map<std::string, std::size_t> ranks;
    for (const RowId& row : before_) {
      ranks.emplace(row.fingerprint(), ranks.size());
    }
    std::multimap<std::size_t, Row> ranked;
    for (Row& row : after_) {
      const auto rank = ranks.find(RowId{pick(row, schema_.primary_key), {}}.fingerprint());
      ranked.emplace(rank == ranks.end() ? ranks.size() : rank->second, std::move(row));
    }
    after_.clear();
    for (auto& [rank, row] : ranked) {
      after_.push_back(std::move(row));
    }
  }

  [[nodiscard]] int home(int shard) const {
    return writes_twice(policy_) || policy_ == Policy::writeOldAndDoubleRead ? old_table : shard;
  }

  /// Sorted. Empty unless the generated id is the primary key.
  [[nodiscard]] std::vector<std::int64_t> ids_before() const {
    std::vector<std::int64_t> ids;
    if (schema_.generated_id && schema_.primary_key == std::vector{*schema_.generated_id}) {
      for (const RowId& row : before_) {
        ids.push_back(row.primary_key.front().as<std::int64_t>());
      }
    }
    std::sort(ids.begin(), ids.end());
    return ids;
  }

  void check_other_tables(const std::vector<std::int64_t>& former_ids) {
    std::map<int, std::vector<Match>> rivals;
    std::map<int, std::vector<std::int64_t>> new_ids;
    std::vector<std::int64_t> all_ids;
    for (std::size_t index = 0; index < after_.size(); ++index) {
      for (const UniqueKey& key : schema_.unique_keys) {
        Match match{key.columns, pick(after_[index], key.columns)};
        if (is_divided(policy_) && can_collide(schema_, key, match)) {
          rivals[shards_[index]].push_back(std::move(match));
        }
      }
      if (const std::optional<std::size_t> column = schema_.generated_id; column && assignments_.changes(*column)) {
        const std::int64_t id = all_ids.emplace_back(after_[index][*column].as<std::int64_t>());
        if (!std::binary_search(former_ids.begin(), former_ids.end(), id)) {
          new_ids[home(shards_[index])].push_back(id);
        }
      }
    }
    require_distinct_ids(table_, schema_, std::move(all_ids), true);
    for (const auto& [shard, matches] : rivals) {
      gather_rivals(run_, table_, shard, matches, true);
    }
    for (const auto& [table, ids] : new_ids) {
      claim_ids(run_, table_, table, ids, true);
    }
  }

  [[nodiscard]] Sql update(std::size_t index) const {
    SqlWriter out(run_.dialect());
    out.append("UPDATE ").name(table_.physical_name(home(shards_[index])));
    std::string_view separator = " SET ";
    for (const std::size_t column : rows_.stored_columns()) {
      if (column != schema_.generated_id || !schema_.id_always_generated) {
        out.append(std::exchange(separator, ", ")).name(schema_.columns[column].name).append(" = ");
        out.parameter(after_[index][column]);
      }
    }
    const Match row{schema_.primary_key, pick(after_[index], schema_.primary_key)};
    rows_.write_condition({&row, 1}, out.append(" WHERE "), [] {});
    return out.finish();
  }

  [[nodiscard]] Sql insert(std::size_t index) const {
    const std::vector<std::size_t> columns = rows_.stored_columns();
    SqlWriter out(run_.dialect());
    out.append("INSERT INTO ").name(table_.physical_name(home(shards_[index])));
    out.append(fmt::format(" ({}) {}VALUES (", rows_.column_list(columns),
                           schema_.id_always_generated ? "OVERRIDING SYSTEM VALUE " : ""));
    for (const std::size_t column : columns) {
      out.append(column == columns.front() ? "" : ", ").parameter(after_[index][column]);
    }
    return out.append(")").finish();
  }

  Run& run_;
  ShardedTable& table_;
  TableRows rows_;
  const TableSchema& schema_;
  Assignments assignments_;
  Policy policy_;
  RowIds before_;
  std::vector<Row> after_;
  std::vector<int> shards_;  // For each of `after_`.
};

}  // namespace

std::int64_t run_staged_update(Run& run, const Statement& statement, const Routes& routes) {
  ShardedTable& table = statement.target();
  if (statement.syntax().on_conflict != analysis::OnConflict::fail) {
    throw Refusal("write-modifier", fmt::format("an UPDATE of the sharded table {} that changes its keys or reads it "
                                                "cannot IGNORE conflicts; leave the modifier out",
                                                table.rule.name));
  }
  TableRows rows(run, table);
  const Policy policy = run.state(table).policy;
  // A write that is on its way through the shards could miss a row that moves behind it. MySQL also counts these.
  if ((!writes_twice(policy) || run.dialect() == Dialect::mysql) &&
      Assignments(statement, rows.schema()).changes(rows.schema().sharding_column)) {
    run.lock_shards(table, PolicyFence::LockMode::exclusive);
  }
  rows.reserve_stage();

  RowIds before = lock_chosen_rows(run, statement);
  if (std::any_of(before.begin(), before.end(), [](const RowId& row) { return row.key.is_null(); })) {
    throw Refusal("null-key", fmt::format("a row of {} has no {}, so it belongs in no shard; give it one under the "
                                          "policy off",
                                          table.rule.name, table.rule.column));
  }
  if (is_divided(policy)) {
    rows.move_home(before);
  }
  rows.require_visible_copies(before);
  for (const auto& [shard, group] : rows.by_shard(before)) {
    rows.copy(writes_twice(policy) || policy == Policy::writeOldAndDoubleRead ? old_table : shard, stage_table, group);
  }
  run.tell("the rows that the SELECT finds are copied to the stage, updated there, and then written where they belong");
  const std::int64_t count = run.answer(for_chosen_rows(run, statement, routes, stage_table, {}));
  WriteBack(run, statement, std::move(before), rows.take_stage()).run();
  return count;
}

}  // namespace sqlweave::sharding
