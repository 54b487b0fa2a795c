#include <algorithm>
#include <utility>

#include "interceptors/src/sharding/run/run.hpp"

namespace sqlweave::sharding {

std::int64_t send_rewritten(Run& run, const Statement& statement, const Routes& routes, RowSink* sink,
                            KeyRequest* keys) {
  std::unique_ptr<const Rewrite> overflow;
  return run.send(rewrite_tables(statement.plan, routes, overflow), statement.sql, sink, keys);
}

std::int64_t run_query(Run& run, const Statement& statement, Access access, RowSink* sink, KeyRequest* keys) {
  Routes routes = run.routes(statement, access);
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
      run.lock_shards(*statement.plan.references[index].table, PolicyFence::LockMode::shared);
    }
  }
  return send_rewritten(run, statement, routes, sink, keys);
}

std::int64_t run_statement(Run& run, const Statement& statement) {
  const Plan& plan = statement.plan;
  const auto is_off = [&](ShardedTable* table) { return run.state(*table).policy == Policy::off; };
  if (std::all_of(plan.tables.begin(), plan.tables.end(), is_off)) {
    return run.send(statement.sql, run.sink(), run.key_request());
  }
  if (plan.obstacle) {
    throw Refusal(*plan.obstacle);
  }
  if (plan.target != nullptr && !is_off(&statement.target())) {
    return plan.syntax.verb == analysis::Verb::insert ? run_insert(run, statement) : run_change(run, statement);
  }
  // Outside a transaction a lock ends with its statement, and protects nothing.
  const bool locks = plan.writes || (plan.syntax.locks && run.database().in_transaction());
  return run_query(run, statement, locks ? Access::lock : Access::read, run.sink(), run.key_request());
}

}  // namespace sqlweave::sharding
