#include "interceptors/src/sharding/run/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "interceptors/src/sharding/plan/obstacles.hpp"
#include "interceptors/src/sharding/run/assignments.hpp"
#include "interceptors/src/sharding/run/moved_rows.hpp"
#include "interceptors/src/sharding/run/named_row.hpp"

namespace sqlweave::sharding {
namespace {

using analysis::Verb;

/// A SELECT of the rows that an UPDATE or DELETE would change. It is a logical statement, to be sharded in its turn.
struct Selection {
  SqlTemplate sql;
  std::unique_ptr<const Plan> plan;
};

Selection make_selection(Run& run, const Statement& statement, const TableRows& rows) {
  const analysis::Tokens& tokens = statement.plan.tokens();
  const analysis::Block& block = statement.syntax().main();
  const analysis::TableRef& target = statement.plan.place(*statement.plan.target);
  const std::string_view name = tokens[target.alias.value_or(target.name.end - 1)].text;

  Editor editor(statement.syntax());
  // In a MySQL write a subquery sees the latest rows. In a SELECT, even one FOR UPDATE, it would see the snapshot.
  for (const analysis::Block& inner : statement.syntax().blocks) {
    if (run.dialect() == Dialect::mysql && tokens.starts(inner.whole.begin - 1, {"(", "select"}) &&
        tokens.is(inner.whole.end, ")") && !inner.locking.present()) {
      editor.append_to(inner.whole, " LOCK IN SHARE MODE");
    }
  }
  SqlWriter& out = editor.out();
  editor.write({0, block.whole.begin});
  out.append(fmt::format("{}SELECT {} FROM ", block.whole.begin == 0 ? "" : " ", rows.id_list(name)));
  if (!block.from.body.contains(target.name.begin)) {
    editor.write(block.subject);
    out.append(block.from.present() ? ", " : "");
  }
  editor.write(block.from.body);
  for (const analysis::Clause* clause : {&block.where, &block.order, &block.limit}) {
    out.append(clause->present() ? " " : "");
    editor.write(clause->whole());
  }
  if (run.dialect() != Dialect::sqlite) {
    out.append(run.dialect() == Dialect::mysql ? " FOR UPDATE" : fmt::format(" FOR UPDATE OF {}", name));
  }
  Selection selection{.sql = out.finish_template()};
  selection.plan = make_plan(*selection.sql.text(), run.tables(), run.database());
  // In a SELECT, a CTE of the same name would be read instead of the table.
  const std::vector<std::uint32_t>& ctes = statement.syntax().cte_names;
  const auto hides_target = [&](std::uint32_t cte) { return tokens.names(cte, statement.target().rule.name); };
  if (selection.plan->obstacle || std::any_of(ctes.begin(), ctes.end(), hides_target)) {
    throw unreadable_statement(statement.syntax(), statement.target().rule);
  }
  return selection;
}

/// `explain` has read no rows, so it shows the later statements for one that stands for them all.
std::map<int, RowIds> example_rows(Run& run, const Statement& statement, const TableSchema& schema) {
  RowId example;
  for (const std::size_t column : schema.primary_key) {
    example.primary_key.emplace_back("<" + schema.columns[column].name + ">");
  }
  ShardedTable& table = statement.target();
  ShardSet shards;
  ShardFinder{
      run.database(),        table.directory, schema, statement.sql.parameters, ShardDirectory::Lookup::snapshot,
      table.rule.shard_count}
      .find(statement.plan.target->keys, shards);
  run.tell("the statements after the SELECT repeat for the rows that it finds, each in its own shard");
  return {{shards.empty() ? 0 : *shards.begin(), {example}}};
}

std::int64_t run_on_each_table(Run& run, const Statement& statement, Routes routes) {
  Route& target = routes[target_position(statement)];
  const PhysicalTables tables = target.tables;
  run.lock_shards(statement.target(), PolicyFence::LockMode::shared);
  std::int64_t count = 0;
  for (const int table : tables) {
    target.tables = {table};
    std::unique_ptr<const Rewrite> overflow;
    const Rewrite& rewrite = rewrite_tables(statement.plan, routes, overflow);
    count += run.answer(bind(rewrite, rewrite.sql, statement.sql.parameters));
  }
  return count;
}

/// Settles which rows change before changing any.
std::int64_t run_by_primary_key(Run& run, const Statement& statement, const Routes& routes) {
  TableRows rows(run, statement.target());
  RowIds chosen = lock_chosen_rows(run, statement);
  std::map<int, RowIds> groups;
  if (run.explaining()) {
    groups = example_rows(run, statement, rows.schema());
    chosen = groups.begin()->second;
  } else {
    groups = rows.by_shard(chosen);
  }

  std::int64_t count = 0;
  const auto change = [&](int table, const RowIds& some) {
    TableRows::in_chunks(rows.by_primary_key(some), [&](std::span<const Match> chunk) {
      count += run.answer(for_chosen_rows(run, statement, routes, table, chunk));
    });
  };
  const PhysicalTables& tables = routes[target_position(statement)].tables;
  // RETURNING has its columns even when it has no rows.
  if (chosen.empty() && statement.syntax().main().returning.present()) {
    const Match nothing;
    return run.send(for_chosen_rows(run, statement, routes, tables.front(), {&nothing, 1}), run.sink());
  }
  if (statement.syntax().verb == Verb::remove) {
    rows.require_visible_copies(chosen);
  }
  if (tables.front() == old_table || tables.back() == old_table) {
    change(old_table, chosen);
  }
  for (const auto& [shard, group] : groups) {
    if (!writes_twice(run.state(statement.target()).policy)) {
      change(shard, group);
    } else if (statement.syntax().verb == Verb::remove) {
      rows.erase(shard, group);
    } else {
      rows.copy(old_table, shard, group, true);
    }
  }
  return count;
}

/// The columns in which a new value may send a row elsewhere, or must be checked against rows in other tables.
SmallVector<std::size_t, 4> guarded_columns(const TableState& state) {
  const TableSchema& schema = *state.schema;
  SmallVector<std::size_t, 4> columns{schema.sharding_column};
  if (writes_twice(state.policy)) {
    columns.insert(columns.end(), schema.primary_key.begin(), schema.primary_key.end());
  } else if (schema.generated_id) {
    columns.push_back(*schema.generated_id);
  }
  for (const UniqueKey& key : schema.unique_keys) {
    if (is_divided(state.policy)) {
      columns.insert(columns.end(), key.columns.begin(), key.columns.end());
    }
  }
  return columns;
}

/// The rows that the statement leaves where they are: all if the match has no columns; nothing if it cannot be told.
/// An UPDATE that sets every column, as generated mappers do, mostly gives the guarded ones the values that they have.
std::optional<Match> undisplaced_rows(Run& run, const Statement& statement) {
  const TableState state = run.state(statement.target());
  const std::vector<UniqueKey>& keys = state.schema->unique_keys;
  if (statement.syntax().verb != Verb::update) {
    return Match{};
  }
  if (is_divided(state.policy) && !std::all_of(keys.begin(), keys.end(), std::mem_fn(&UniqueKey::plain))) {
    return std::nullopt;
  }
  const SmallVector<std::size_t, 4> guarded = guarded_columns(state);
  return Assignments(statement, *state.schema).unchanged_if({guarded.data(), guarded.size()});
}

/// For a statement that is more than a change of name. It must run in a transaction.
std::int64_t run_in_steps(Run& run, const Statement& statement, const Routes& routes, bool displaces) {
  const analysis::Block& block = statement.syntax().main();
  // Once one statement has run, a later one would read the table as changed.
  const bool rereads =
      block.tables.size() > 1 ? statement.reads_target() : statement.reads_target({0, block.set.body.end});
  if (block.verb == Verb::update && (displaces || rereads)) {
    return run_staged_update(run, statement, routes);
  }
  if (writes_twice(run.state(statement.target()).policy) || block.limit.present() || statement.reads_target() ||
      watches_moves(run, statement.target())) {
    return run_by_primary_key(run, statement, routes);
  }
  return run_on_each_table(run, statement, routes);
}

}  // namespace

RowIds lock_chosen_rows(Run& run, const Statement& statement) {
  static const MemoKey key;
  const TableRows rows(run, statement.target());
  const Selection& selection =
      statement.plan.memo.get(key, &rows.schema(), [&] { return make_selection(run, statement, rows); });
  BufferedRows found;
  run_query(run, {*selection.plan, selection.sql.bind(statement.sql.parameters)}, Access::write, &found);
  RowIds chosen = rows.to_ids(std::move(found.rows()));
  note_written(run, statement.target(), chosen);
  return chosen;
}

Sql for_chosen_rows(Run& run, const Statement& statement, Routes routes, int table, std::span<const Match> rows) {
  const analysis::Block& block = statement.syntax().main();
  routes[target_position(statement)].tables = {table};
  const metering::Timer timer = statement.plan.time_rewrite();
  TableRewriter rewriter(statement.plan, routes);
  Editor& editor = rewriter.editor();
  SqlWriter& out = editor.out();

  // A condition has done its work, and might now choose other rows. A join's also pairs rows, so it stays; but a DELETE
  // that joins its own table needs only its target.
  const bool joined = block.tables.size() > 1;
  const bool unjoined = joined && block.verb == Verb::remove && statement.reads_target();
  const bool keeps_condition = joined && !unjoined && block.where.present();
  const TokenRange before{block.whole.begin, std::max({block.subject.end, block.set.body.end, block.from.body.end})};
  const auto write_where = [&] {
    if (keeps_condition) {
      out.append(" WHERE (");
      editor.write(block.where.body);
      out.append(")");
    }
    if (!rows.empty()) {
      TableRows(run, statement.target()).write_condition(rows, out.append(keeps_condition ? " AND " : " WHERE "), [&] {
        rewriter.write_target_qualifier();
        out.append(".");
      });
    }
  };
  editor.replace(block.whole, [&] {
    if (unjoined) {
      out.append(run.dialect() == Dialect::mysql ? "DELETE " : "DELETE FROM ");
      if (run.dialect() == Dialect::mysql) {
        rewriter.write_target_qualifier();
        out.append(" FROM ");
      }
      editor.write(statement.plan.place(*statement.plan.target).whole);
    } else {
      editor.write(before);
    }
    write_where();
    // MySQL updates in this order, which matters to unique keys and to variables.
    if (block.order.present() && run.dialect() == Dialect::mysql) {
      out.append(" ");
      editor.write(block.order.whole());
    }
    out.append(block.returning.present() ? " " : "");
    editor.write(block.returning.whole());
  });
  const Rewrite rewrite = rewriter.finish();
  return bind(rewrite, rewrite.sql, statement.sql.parameters);
}

std::int64_t run_change(Run& run, const Statement& statement) {
  Routes routes = run.routes(statement, Access::write);
  Route& route = routes[target_position(statement)];
  const std::optional<Match> undisplaced = undisplaced_rows(run, statement);
  const bool displaces = !undisplaced || !undisplaced->columns.empty();
  const bool twice = writes_twice(run.state(statement.target()).policy);

  if (!displaces && !twice && route.tables.size() == 1) {
    return send_rewritten(run, statement, routes, run.sink(), run.key_request());
  }
  if (statement.plan.writes_others) {
    throw several_targets(statement.target().rule);
  }
  std::optional<NamedRow> named;
  if (undisplaced && (displaces || !twice)) {
    named = NamedRow::find(run, statement, *statement.plan.target, route, *undisplaced);
  }

  std::int64_t count = 0;
  run.atomically([&] {
    count = run.gathering_rows([&] {
      if (!named || !named->lock(run, statement.target())) {
        return run_in_steps(run, statement, routes, displaces);
      }
      route.tables = {named->table};
      return twice ? run_in_steps(run, statement, routes, false)
                   : send_rewritten(run, statement, routes, run.sink(), run.key_request());
    });
  });
  return count;
}

}  // namespace sqlweave::sharding
