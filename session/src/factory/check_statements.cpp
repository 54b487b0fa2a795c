#include <fmt/core.h>

#include <algorithm>
#include <sqlweave/interceptors/data_source_routing.hpp>
#include <sqlweave/mapper/errors.hpp>

#include "interceptors/src/analysis/syntax.hpp"
#include "mapper/src/dynamic/script.hpp"
#include "session/src/factory/recipe.hpp"

namespace sqlweave::detail {
namespace {

/// Preparing these could change something, or fail only because they have already run or not yet.
bool is_command(const Sql& sql) {
  return analysis::syntax_of(*sql.text).tokens.is_any(
      0, {"alter",     "analyze", "attach",  "begin",    "call",    "comment", "commit", "create", "deallocate",
          "declare",   "detach",  "do",      "drop",     "execute", "flush",   "grant",  "load",   "lock",
          "optimize",  "pragma",  "prepare", "refresh",  "reindex", "release", "rename", "revoke", "rollback",
          "savepoint", "set",     "start",   "truncate", "unlock",  "use",     "vacuum", "{"});
}

std::vector<const Source*> sources_of(const FactoryState& factory, const MappedStatement& statement) {
  std::vector<const Source*> sources;
  if (const RoutingRule* rule = factory.routing == nullptr ? nullptr : factory.routing->rule_for(statement)) {
    for (const RoutingRule::Shard& shard : rule->shards) {
      sources.push_back(&factory.sources.named(shard.data_source));
    }
  } else if (factory.sources.environment() != nullptr) {
    sources.push_back(factory.sources.environment());
  }
  return sources;
}

/// What the database holds against this form, or nothing.
std::optional<std::string> objection(driver::Connection& connection, const SqlVariant& variant) {
  try {
    for (const Sql& part : variant.sql.parts) {
      if (is_command(part)) {
        break;  // Later parts may need what it makes.
      }
      connection.prepare(part);
    }
  } catch (const DatabaseError& error) {
    if (error.kind() == ErrorKind::connection) {
      throw;
    }
    if (!variant.speculative || error.kind() == ErrorKind::undefined_table ||
        error.kind() == ErrorKind::undefined_column) {
      return error.what();
    }
  } catch (const Error& error) {
    return error.what();
  }
  return std::nullopt;
}

void check_statement(const FactoryState& factory, const MappedStatement& statement, Problems& problems) {
  const std::vector<const Source*> sources = sources_of(factory, statement);
  if (sources.empty()) {
    return;
  }
  const std::vector<SqlVariant> variants = sql_variants(*statement.source);
  std::vector<std::string> reported;
  for (const Source* source : sources) {
    const pool::Lease lease = source->pool.borrow();
    for (const SqlVariant& variant : variants) {
      const std::optional<std::string> message = objection(*lease, variant);
      if (!message || std::find(reported.begin(), reported.end(), *message) != reported.end()) {
        continue;
      }
      reported.push_back(*message);
      const std::string form = variant.description.empty() ? "" : ", " + variant.description;
      const std::string place = sources.size() > 1 ? ", on " + source->info.name : "";
      problems.push_back(
          {statement.location, Severity::error, fmt::format("{}{}{}: {}", statement.id, form, place, *message)});
    }
  }
}

}  // namespace

void check_statements(const FactoryState& factory, Problems& problems) {
  for (const MappedStatement* statement : factory.catalog.statements()) {
    check_statement(factory, *statement, problems);
    if (statement->select_key) {
      check_statement(factory, *statement->select_key, problems);
    }
  }
}

}  // namespace sqlweave::detail
