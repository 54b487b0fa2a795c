#include "interceptors/src/sharding/run/changes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "interceptors/src/sharding/plan/obstacles.hpp"
#include "interceptors/src/sharding/run/assignments.hpp"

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

  SqlWriter out(tokens.text());
  out.copy({0, block.whole.begin}).append(block.whole.begin == 0 ? "" : " ");
  out.append(fmt::format("SELECT {} FROM ", rows.id_list(name)));
  if (block.from.body.contains(target.name.begin)) {
    out.copy(block.from.body);
  } else {
    out.copy(block.subject).append(block.from.present() ? ", " : "").copy(block.from.body);
  }
  for (const analysis::Clause* clause : {&block.where, &block.order, &block.limit}) {
    out.append(clause->present() ? " " : "").copy(clause->whole());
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
  std::vector<Sql> statements;
  for (const int table : tables) {
    target.tables = {table};
    std::unique_ptr<const Rewrite> overflow;
    const Rewrite& rewrite = rewrite_tables(statement.plan, routes, overflow);
    statements.push_back(bind(rewrite, rewrite.sql, statement.sql.parameters));
  }
  return run.send(std::move(statements), run.sink());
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
      count += run.send(for_chosen_rows(run, statement, routes, table, chunk), run.sink());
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

/// Whether the updated rows may belong elsewhere, or must be checked against rows in other tables.
bool displaces_rows(Run& run, const Statement& statement) {
  const TableState state = run.state(statement.target());
  const TableSchema& schema = *state.schema;
  const Assignments assignments(statement, schema);
  if (assignments.changes(schema.sharding_column)) {
    return true;
  }
  if (writes_twice(state.policy)) {
    return assignments.changes_any(schema.primary_key);
  }
  return (schema.generated_id && assignments.changes(*schema.generated_id)) ||
         (is_divided(state.policy) && assignments.changes_a_unique_key());
}

}  // namespace

RowIds lock_chosen_rows(Run& run, const Statement& statement) {
  static const MemoKey key;
  const TableRows rows(run, statement.target());
  const Selection& selection =
      statement.plan.memo.get(key, &rows.schema(), [&] { return make_selection(run, statement, rows); });
  BufferedRows found;
  run_query(run, {*selection.plan, selection.sql.bind(statement.sql.parameters)}, Access::write, &found);
  return rows.to_ids(std::move(found.rows()));
}

Sql for_chosen_rows(Run& run, const Statement& statement, Routes routes, int table, std::span<const Match> rows) {
  const analysis::Block& block = statement.syntax().main();
  routes[target_position(statement)].tables = {table};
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
  const analysis::Block& block = statement.syntax().main();
  const Routes routes = run.routes(statement, Access::write);
  const bool update = block.verb == Verb::update;
  const bool displaces = update && displaces_rows(run, statement);
  const bool twice = writes_twice(run.state(statement.target()).policy);

  if (!displaces && !twice && routes[target_position(statement)].tables.size() == 1) {
    return send_rewritten(run, statement, routes, run.sink(), run.key_request());
  }
  if (statement.plan.writes_others) {
    throw several_targets(statement.target().rule);
  }

  // Once one statement has run, a later one would read the table as changed.
  const bool rereads =
      block.tables.size() > 1 ? statement.reads_target() : statement.reads_target({0, block.set.body.end});
  std::int64_t count = 0;
  run.atomically([&] {
    count = run.gathering_rows([&] {
      if (update && (displaces || rereads)) {
        return run_staged_update(run, statement, routes);
      }
      if (twice || block.limit.present() || statement.reads_target()) {
        return run_by_primary_key(run, statement, routes);
      }
      return run_on_each_table(run, statement, routes);
    });
  });
  return count;
}

}  // namespace sqlweave::sharding
