#include "session/src/call/execution.hpp"

#include <algorithm>
#include <sqlweave/interceptors/data_source_routing.hpp>
#include <sqlweave/mapper/errors.hpp>
#include <sqlweave/session/filled_sql.hpp>

#include "session/src/call/sql_facts.hpp"

namespace sqlweave::detail {

void Execution::observe(FunctionRef<void()> work) {
  using Clock = std::chrono::steady_clock;
  const SessionState::Busy busy(session_);
  const bool wanted = factory_.events.wants_statement() && recorder_ == nullptr;
  metering::Meters* const meters = recorder_ == nullptr ? factory_.events.meters() : nullptr;
  const Clock::time_point start = wanted || meters != nullptr ? Clock::now() : Clock::time_point{};
  const auto finish = [&](const std::exception* error) {
    const std::string_view server = wanted ? server_name() : std::string_view{};
    if (busy.outermost()) {
      session_.link.rest();
      if (error != nullptr) {
        factory_.log.write(LogLevel::error, error->what());
      }
    }
    if (meters != nullptr) [[unlikely]] {
      count(*meters, Clock::now() - start, error, busy.outermost());
    }
    if (wanted) {
      if (!rendered_) {
        sql_ = {};
      }
      factory_.events.emit(
          StatementEvent{statement_, sql_, server, Clock::now() - start, error == nullptr ? affected_rows_ : 0, error});
    }
  };
  try {
    work();
  } catch (Error& error) {
    error.locate(statement_.location, statement_.id);
    finish(&error);
    throw;
  } catch (const std::exception& error) {
    finish(&error);
    throw;
  } catch (...) {
    const Error unknown(statement_.id + ": something that is not a std::exception was thrown");
    finish(&unknown);
    throw;
  }
  finish(nullptr);
}

void Execution::render(const ValueView& parameter) {
  rendered_ = false;
  statement_.source->render(parameter, sql_);
  rendered_ = true;
}

std::int64_t Execution::run(std::span<const ValueView> parameters, RowSink* sink, KeyRequest* keys) {
  if (session_.link.read_only() || options_.replica || factory_.sources.has_sets()) [[unlikely]] {
    guard_writes();
  }
  if (session_.link.has_let_go() && leftover_read_by(*sql_.parts.front().text) != Leftover::none &&
      recorder_ == nullptr) [[unlikely]] {
    throw Refusal("needs-transaction",
                  "the statement asks about the one before it, and outside a transaction that may be another "
                  "session's; run both in one transaction");
  }
  if (options_.replica && !session_.link.in_transaction()) [[unlikely]] {
    session_.link.open_for_one_read();
  }
  if (!options_.data_source.empty()) {
    choose_data_source(options_.data_source);
  }
  timeout_ = options_.timeout     ? options_.timeout
             : statement_.timeout ? statement_.timeout
                                  : factory_.settings.default_statement_timeout;
  sql_.marks = {};
  outputs_.clear();

  Invocation call(*this, statement_, sql_, parameters, options_);
  call.set_sink(sink);
  call.set_key_request(keys);
  Outcome outcome;
  if (recorder_ == nullptr && (factory_.events.wants_rewrite() || factory_.log.enabled(LogLevel::debug))) [[unlikely]] {
    RewriteReporter reporter(factory_.chain, filled_sql);
    outcome = Chain(factory_.chain, &reporter).run(call);
  } else {
    outcome = Chain(factory_.chain, recorder_).run(call);
  }
  affected_rows_ += outcome.affected_rows;
  return outcome.affected_rows;
}

bool Execution::writes() const {
  return statement_.kind != StatementKind::select ||
         std::any_of(sql_.parts.begin(), sql_.parts.end(), [](const Sql& part) { return facts_of(*part.text).writes; });
}

void Execution::guard_writes() const {
  if (!writes()) {
    return;
  }
  if (options_.replica) {
    throw Refusal("read-only", "the statement writes, so it cannot run on a replica");
  }
  if (session_.link.read_only()) {
    throw Refusal("read-only", "the statement writes, and its transaction is read-only");
  }
  if (!session_.link.is_bound() && recorder_ == nullptr) {
    factory_.open_scopes.expect_no_write_scope();
  }
}

/// The chosen source, or its replica for as long as the link is on that.
std::string_view Execution::server_name() const noexcept {
  if (chosen_ == nullptr) {
    return {};
  }
  const std::string_view server = session_.link.transaction_data_source();
  return server.empty() ? chosen_->info.name : server;
}

CallOptions Execution::options_for(const MappedStatement& helper) const {
  CallOptions options{.replica = options_.replica, .tags = options_.tags, .timeout = options_.timeout};
  // A nested select's parameter is a column of its parent, which seldom is the routing key.
  const DataSourceRouting* routing = factory_.routing;
  if (routing == nullptr || routing->rule_for(helper) == routing->rule_for(statement_)) {
    options.data_source = chosen_ == nullptr ? options_.data_source : chosen_->info.name;
  }
  return options;
}

void Execution::select(const MappedStatement& statement, const ValueView& parameter, RowSink& sink) {
  CallOptions options = options_for(statement);
  BoundSql sql;
  Execution nested(session_, statement, options, sql);
  nested.observe([&] {
    nested.render(parameter);
    if (factory_.routing != nullptr && factory_.routing->has_key(statement, sql, parameter)) {
      options.data_source.clear();
    }
    nested.run({&parameter, 1}, &sink);
  });
}

void Execution::choose_data_source(std::string_view name) {
  const Source& source = factory_.sources.named(name);
  if (chosen_ != nullptr && chosen_ != &source) {
    throw Refusal("several-sources", "the call belongs on both " + chosen_->info.name + " and " + source.info.name +
                                         "; make a call for each");
  }
  session_.link.expect_free_for(source);
  chosen_ = &source;
  if (recorder_ != nullptr) {
    recorder_->chose(source);
  }
}

Link& Execution::link() {
  const Source* const target = source();
  if (target == nullptr) [[unlikely]] {
    throw ConfigError("there is no data source for it; give a URL, or declare an <environment>");
  }
  session_.link.use(*target, sql_.marks, timeout_);
  chosen_ = target;
  return session_.link;
}

void Execution::note(std::string remark) {
  if (recorder_ != nullptr) {
    recorder_->note(std::move(remark));
  }
}

Outcome Execution::execute(Invocation& call) {
  const BoundSql& sql = call.bound_sql();
  if (recorder_ != nullptr) [[unlikely]] {
    recorder_->record(sql);
    return {};
  }
  Link& database = link();
  if (sql.parts.size() != 1) {
    Outcome outcome;
    database.enclose({}, [&] { outcome.affected_rows = execute_parts(call, sql.marks); });
    return outcome;
  }
  const std::optional<Sql> cut = call.admission() == nullptr ? std::nullopt : cut_to_row_cap(call);
  const Sql& part = cut ? *cut : sql.parts.front();
  RowSink* const sink = call.sink();
  if (sink != nullptr && sink->wants_stream() && facts_of(*part.text).only_reads) {
    sink->adopt(database.stream(part, sql.marks));
    return {};
  }
  return {execute_part(part, sql.marks, sink, call.key_request())};
}

std::int64_t Execution::execute_part(const Sql& part, const Marks& marks, RowSink* sink, KeyRequest* keys) {
  driver::Connection& connection = session_.link.connection_for(part);
  if (keys != nullptr && (!statement_.callable || facts_of(*part.text).writes)) {
    return connection.insert(part, marks, timeout_, *keys, sink);
  }
  if (!statement_.callable) {
    return connection.execute(part, marks, timeout_, sink);
  }
  driver::CallOutcome outcome = connection.call(part, marks, timeout_, sink);
  for (std::size_t index = 0; index < outcome.outputs.size(); ++index) {
    if (const ParameterSpec* spec = part.parameters[index].spec; spec != nullptr && spec->mode != ParameterMode::in) {
      outputs_.push_back({*spec, std::move(outcome.outputs[index])});
    }
  }
  return outcome.affected_rows;
}

/// The keys are those of the table that is inserted into first, from every part that inserts into it.
std::int64_t Execution::execute_parts(const Invocation& call, const Marks& marks) {
  KeyRequest* const request = call.key_request();
  if (request != nullptr) {
    request->keys.clear();
    request->exact = true;
  }
  std::string_view keyed_table;
  std::int64_t count = 0;
  for (const Sql& part : call.bound_sql().parts) {
    const std::string_view table = request == nullptr ? std::string_view{} : facts_of(*part.text).inserted_table;
    keyed_table = keyed_table.empty() ? table : keyed_table;
    if (table.empty() || table != keyed_table) {
      count += execute_part(part, marks, call.sink(), nullptr);
      continue;
    }
    KeyRequest keys{.columns = request->columns};
    count += execute_part(part, marks, call.sink(), &keys);
    request->keys.insert(request->keys.end(), keys.keys.begin(), keys.keys.end());
    request->exact = request->exact && keys.exact;
  }
  return count;
}

}  // namespace sqlweave::detail
