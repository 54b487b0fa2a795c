#include <algorithm>
#include <utility>

#include "interceptors/src/sharding/run/moved_rows.hpp"
#include "interceptors/src/sharding/run/named_row.hpp"

namespace sqlweave::sharding {
namespace {

/// Before a locking read of several tables: cuts the route down to the row that it names, or keeps rows from moving.
[[gnu::noinline]] void steady_route(Run& run, const Statement& statement, const Reference& reference, Route& route) {
  const analysis::Tokens& tokens = statement.plan.tokens();
  const TokenRange locking = statement.syntax().blocks[statement.plan.place(reference).block].locking.whole();
  if (tokens.starts(locking.begin, {"for", "update"}) && !tokens.contains(locking, {"nowait", "skip", "wait"})) {
    const std::optional<NamedRow> row = NamedRow::find(run, statement, reference, route);
    if (row && row->lock(run, *reference.table)) {
      route.tables = {row->table};
      return;
    }
  }
  run.lock_shards(*reference.table, PolicyFence::LockMode::shared);
}

}  // namespace

[[gnu::hot]] std::int64_t send_rewritten(Run& run, const Statement& statement, const Routes& routes, RowSink* sink,
                                         KeyRequest* keys) {
  std::unique_ptr<const Rewrite> overflow;
  return run.send(rewrite_tables(statement.plan, routes, overflow), statement, sink, keys);
}

[[gnu::hot]] std::int64_t run_query(Run& run, const Statement& statement, Access access, RowSink* sink,
                                    KeyRequest* keys) {
  Routes routes = run.routes(statement, access);
  for (std::size_t index = 0; index < routes.size() && access == Access::read; ++index) {
    if (routes[index].tables.size() > 1) {
      check_for_changed_keys(run, *statement.plan.references[index].table);
    }
  }
  while (run.routes_may_change() && sink != nullptr) {
    BufferedRows rows;
    send_rewritten(run, statement, routes, &rows, keys);
    const Routes used = std::exchange(routes, run.routes(statement, access));
    if (key_of(used) == key_of(routes)) {
      sink->consume(rows);
      return 0;
    }
  }
  for (std::size_t index = 0; index < routes.size() && access != Access::read; ++index) {
    if (routes[index].tables.size() > 1 && statement.syntax().locks) {
      steady_route(run, statement, statement.plan.references[index], routes[index]);
    }
  }
  return send_rewritten(run, statement, routes, sink, keys);
}

[[gnu::hot]] std::int64_t run_statement(Run& run, const Statement& statement) {
  const Plan& plan = statement.plan;
  const auto is_off = [&](ShardedTable* table) { return run.state(*table).policy == Policy::off; };
  if (std::all_of(plan.tables.begin(), plan.tables.end(), is_off)) {
    return run.send(statement.sql, run.sink(), run.key_request());
  }
  if (plan.obstacle) {
    throw Refusal(*plan.obstacle);
  }
  if (plan.target != nullptr && !is_off(&statement.target())) {
    if (plan.syntax.verb != analysis::Verb::insert || plan.syntax.on_conflict != analysis::OnConflict::fail) {
      note_change(run, statement.target());
    }
    return plan.syntax.verb == analysis::Verb::insert ? run_insert(run, statement) : run_change(run, statement);
  }
  // Outside a transaction a lock ends with its statement, and protects nothing.
  const bool locks = plan.writes || (plan.syntax.locks && run.database().in_transaction());
  for (ShardedTable* table : plan.tables) {
    if (!locks) {
      check_for_leftovers(run, *table);
    }
  }
  return run_query(run, statement, locks ? Access::lock : Access::read, run.sink(), run.key_request());
}

// As without sharding, the keys are those of the table that is inserted into first, from each part that does so.
std::int64_t run_parts(Run& run, std::span<const Statement> parts) {
  std::string_view keyed_table;
  std::int64_t count = 0;
  for (const Statement& part : parts) {
    const analysis::Syntax& syntax = part.syntax();
    const bool inserts = syntax.verb == analysis::Verb::insert && !syntax.main().tables.empty();
    const std::string_view table = inserts ? syntax.tokens.source(syntax.tables[syntax.main().tables[0]].name) : "";
    keyed_table = keyed_table.empty() ? table : keyed_table;
    count += adding_keys(inserts && table == keyed_table ? run.key_request() : nullptr, [&](KeyRequest* keys) {
      return run.asking_for(keys, [&] { return run_statement(run, part); });
    });
  }
  return count;
}

}  // namespace sqlweave::sharding
