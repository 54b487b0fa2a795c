#include <fmt/core.h>

#include "session/src/driver/backends.hpp"
#include "session/src/driver/failures.hpp"
#include "session/src/driver/key_plan.hpp"
#include "session/src/driver/mysql/insert_ids.hpp"
#include "session/src/driver/mysql/link.hpp"
#include "session/src/driver/mysql/values.hpp"
#include "session/src/driver/outline.hpp"
#include "session/src/driver/routine_call.hpp"
#include "session/src/driver/statement_cache.hpp"
#include "session/src/driver/watchdog.hpp"

namespace sqlweave::driver {
namespace mysql {
namespace {

struct Statement {
  explicit Statement(const SqlText& text) : outline(text) {}

  Outline outline;
  Shape shape;
  std::vector<Shape> later_shapes;  // A procedure may have several results.
};

using Statements = StatementCache<Statement>;

std::string variable_for(std::size_t parameter) { return fmt::format("@sqlweave_{}", parameter); }

class MysqlConnection final : public Connection {
 public:
  MysqlConnection(const Url& url, std::size_t cache_size)
      : Connection(url, cache_size),
        url_(url),
        setup_(url),
        link_(url, setup_),
        statements_(cache_size),
        watchdog_([this, id = mysql_thread_id(link_.handle())] { return kill_query(id); }, link_.socket()) {
    calendar_.zero_dates_are_null = setup_.zero_dates_are_null;
    for (const std::string& sql : setup_.statements) {
      link_.run(sql);
    }
    read_settings();
  }
  ~MysqlConnection() override { close_streams(); }

  [[nodiscard]] std::string_view product_name() const override { return mariadb_ ? "MariaDB" : "MySQL"; }
  [[nodiscard]] std::size_t max_parameters() const override { return 65'535; }

 private:
  class RowStream;

  bool kill_query(unsigned long id) const noexcept {
    try {
      Link(url_, setup_).run(fmt::format("KILL QUERY {}", id));
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  void read_settings() {
    Shape shape;
    ResultRows rows(
        link_.run("SELECT @@sql_mode, @@character_set_client, @@max_allowed_packet, "
                  "@@auto_increment_increment, VERSION() LIKE '%MariaDB%', "
                  "FROM_UNIXTIME(1704067200) = '2024-01-01' AND FROM_UNIXTIME(1719792000) = '2024-07-01' LIMIT 1"),
        shape, calendar_);
    rows.next();
    for (const std::string_view mode : {"NO_BACKSLASH_ESCAPES", "ANSI_QUOTES"}) {
      if (rows.cell(0).chars().find(mode) != std::string_view::npos) {
        link_.cut();
        throw ConfigError(
            fmt::format("{}: sql_mode has {}, under which the server reads quotes otherwise than sqlweave "
                        "does; set one without it in the URL, as in sessionVariables=sql_mode=TRADITIONAL",
                        url_.describe(), mode));
      }
    }
    if (rows.cell(1).chars() != "utf8mb4") {
      link_.cut();
      throw ConfigError(fmt::format("{}: the connection's character set must stay utf8mb4", url_.describe()));
    }
    max_packet_ = convert<std::size_t>(rows.cell(2));
    id_increment_ = convert<std::uint64_t>(rows.cell(3));
    zero_is_id_ = rows.cell(0).chars().find("NO_AUTO_VALUE_ON_ZERO") != std::string_view::npos;
    mariadb_ = convert<bool>(rows.cell(4));
    calendar_.utc = convert<bool>(rows.cell(5));
  }

  void require_free_link() const {
    if (streaming_) {
      throw UsageError("MySQL can run nothing else on a connection while a cursor has rows left; finish or close it");
    }
  }

  void write_text(const Request& request, const Outline& outline) {
    require_free_link();
    std::string& sql = link_.text();
    sql.clear();
    outline.append_text(sql, request.text,
                        [&](std::size_t index) { append_literal(sql, request, index, link_.handle(), calendar_); });
    outline.append_marks(sql, request.marks.comment);
    // The server would drop the link without saying why.
    if (sql.size() + 2 > max_packet_) {
      throw database_error(ErrorKind::invalid_data,
                           fmt::format("the statement takes {} bytes, and the server's max_allowed_packet is {}",
                                       sql.size(), max_packet_),
                           {});
    }
  }

  /// Runs a wait for the server under a timeout.
  template <class Wait>
  auto timed(std::chrono::milliseconds timeout, Action action, Wait wait) {
    Watchdog::Watch watch(watchdog_, timeout);
    try {
      auto result = wait();
      // A query that is killed in SLEEP() or the like may end as if nothing had happened.
      if (watch.stop() && action == Action::query) {
        throw timeout_error(timeout);
      }
      return result;
    } catch (const DatabaseError& error) {
      status_is_stale_ = true;
      if (watch.stop() && error.kind() == ErrorKind::other) {
        throw timeout_error(timeout, error.native());
      }
      throw;
    }
  }

  std::int64_t run(const Request& request, RowSink* sink) override {
    const Statements::Handle statement = statements_.acquire(request.text, {}, request.text);
    const Action action = statement->outline.action;
    write_text(request, statement->outline);
    // All results are fetched first, so that the sink finds the link free.
    std::vector<Result> later;
    Result first = timed(request.timeout, action, [&] {
      Result result = link_.run(&request);
      while (mysql_more_results(link_.handle()) != 0) {
        later.push_back(link_.next_result(request));
      }
      return result;
    });
    const bool counts = action == Action::write || action == Action::call;
    const auto count = counts ? static_cast<std::int64_t>(mysql_affected_rows(link_.handle())) : 0;
    if (statement->outline.has_lasting_effects()) {
      note_effects(statement->outline);
    }
    if (action == Action::setting_change || (link_.handle()->server_status & SERVER_STATUS_NO_BACKSLASH_ESCAPES) != 0) {
      read_settings();
    }
    deliver(std::move(first), statement->shape, sink);
    statement->later_shapes.resize(later.size());
    for (std::size_t index = 0; index < later.size(); ++index) {
      deliver(std::move(later[index]), statement->later_shapes[index], sink);
    }
    return std::max<std::int64_t>(count, 0);
  }

  void deliver(Result result, Shape& shape, RowSink* sink) const {
    if (result && sink != nullptr) {
      ResultRows rows(std::move(result), shape, calendar_);
      sink->consume(rows);
    }
  }

  std::unique_ptr<Rows> open_stream(const Request& request) override;

  std::int64_t run_for_keys(const Request& request, const KeyPlan& plan, KeyRequest& keys, RowSink* sink) override {
    const std::span<const Token> tokens = request.text.tokens();
    if (tokens.empty() || !(tokens.front().is("insert") || tokens.front().is("replace"))) {
      keys.exact = true;
      return run(request, sink);
    }
    if (plan.wants_counter) {
      const std::int64_t count = run(request, sink);
      assign_insert_ids(request, plan, {mysql_insert_id(link_.handle()), id_increment_, zero_is_id_, count}, keys);
      return count;
    }
    if (plan.returning && !mariadb_) {
      throw Refusal("generated-keys", "MySQL reports only an AUTO_INCREMENT column; read other keys with <selectKey>");
    }
    return Connection::run_for_keys(request, plan, keys, sink);
  }

  Sql native_call(const Request& request, const RoutineCall& call) override {
    if (call.has_result) {
      return call.as_select(request);
    }
    SqlWriter writer(request.text);
    writer.append("CALL ").copy(call.name).append("(");
    for (const RoutineCall::Argument& argument : call.arguments) {
      writer.append(&argument == &call.arguments.front() ? "" : ", ");
      if (argument.mode == ParameterMode::in) {
        writer.copy(argument.tokens);
      } else {
        writer.append(variable_for(argument.parameter));
      }
    }
    return writer.append(")").finish(request.parameters);
  }

  /// A procedure's OUT and INOUT values travel in user variables.
  CallOutcome run_call(const Request& request, const RoutineCall& call, RowSink* sink) override {
    CallOutcome outcome{.outputs = Row(request.parameters.size())};
    const Sql sql = native_call(request, call);
    BufferedRows values;
    if (call.has_result) {
      run(request.with(sql), &values);
    } else if (call.outputs.empty()) {
      outcome.affected_rows = run(request.with(sql), sink);
      return outcome;
    } else {
      SqlWriter set(Dialect::mysql);
      SqlWriter get(Dialect::mysql);
      for (const std::size_t parameter : call.outputs) {
        const bool first = parameter == call.outputs.front();
        set.append(first ? "SET " : ", ").append(variable_for(parameter)).append(" = ").argument(parameter);
        get.append(first ? "SELECT " : ", ").append(variable_for(parameter));
      }
      run(request.with(set.finish(request.parameters)), nullptr);
      outcome.affected_rows = run(request.with(sql), sink);
      run(request.with(get.finish()), &values);
    }
    call.deliver(std::move(values.rows().at(0)), outcome);
    return outcome;
  }

  std::vector<std::string> describe(const Request& request) override {
    constexpr int not_preparable = 1295;
    require_free_link();
    const std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)> statement(mysql_stmt_init(link_.handle()),
                                                                             mysql_stmt_close);
    if (!statement) {
      link_.fail(&request);
    }
    if (mysql_stmt_prepare(statement.get(), request.text.text().data(), Outline(request.text).end) != 0) {
      const auto code = static_cast<int>(mysql_stmt_errno(statement.get()));
      if (code != not_preparable) {
        link_.fail({code, mysql_stmt_sqlstate(statement.get()), mysql_stmt_error(statement.get())}, &request);
      }
    }
    Result fields(mysql_stmt_result_metadata(statement.get()));
    Shape shape;
    return fields ? ResultRows(std::move(fields), shape, calendar_).columns().labels : std::vector<std::string>{};
  }

  std::vector<TableColumn> table_columns(std::string_view table) override {
    std::vector<TableColumn> columns;
    for (const Row& row : ask(fmt::format("SHOW COLUMNS FROM {}", table))) {
      // Only a counter is a key that the database generates.
      const auto is = [&](std::string_view word) {
        return row.at(5).view().chars().find(word) != std::string_view::npos;
      };
      columns.push_back({.name = row[0].as<std::string>(), .counted = is("auto_increment"), .hidden = is("INVISIBLE")});
    }
    return columns;
  }

  void start_transaction(const TransactionOptions& options) override {
    if (options.isolation != Isolation::database_default) {
      command(fmt::format("SET TRANSACTION ISOLATION LEVEL {}", isolation_sql(options.isolation)));
    }
    command(options.read_only ? "START TRANSACTION READ ONLY" : "START TRANSACTION");
  }

  void command(const std::string& sql) override {
    require_free_link();
    timed({}, Action::other, [&] { return link_.run(sql); });
  }

  Status status() noexcept override {
    if (link_.lost()) {
      return Status::lost;
    }
    return (link_.handle()->server_status & SERVER_STATUS_IN_TRANS) != 0 ? Status::in_transaction : Status::idle;
  }

  /// An error does not say whether the transaction has survived it.
  Status status_after_failure() noexcept override {
    if (!streaming_ && std::exchange(status_is_stale_, false) && !link_.lost()) {
      try {
        link_.run("DO 0");
      } catch (const std::exception&) {
        link_.cut();
      }
    }
    return status();
  }

  void forget_statements() noexcept override {}  // None is prepared, and labels are compared on every run.

  Url url_;
  Setup setup_;
  Link link_;
  Statements statements_;
  Calendar calendar_;
  std::size_t max_packet_ = 0;
  std::uint64_t id_increment_ = 1;
  bool zero_is_id_ = false;
  bool mariadb_ = false;
  bool streaming_ = false;
  bool status_is_stale_ = false;
  Watchdog watchdog_;
};

/// Holds the statement for a stream, which must be made before the rows that refer to it.
struct StatementUse {
  Statements::Handle statement;
};

class MysqlConnection::RowStream final : private StatementUse, public ResultRows {
 public:
  RowStream(MysqlConnection& connection, Statements::Handle used, Result result, const Request& request)
      : StatementUse{std::move(used)},
        ResultRows(std::move(result), statement->shape, connection.calendar_),
        connection_(connection),
        sql_{std::make_shared<const SqlText>(request.text.text(), std::vector<std::uint32_t>{}, Dialect::mysql),
             request.parameters},
        timeout_(request.timeout) {
    connection_.streaming_ = true;
  }

  /// The rest must be read before the link is free. Outside a transaction a new link is cheaper than a long rest.
  ~RowStream() override {
    if (finished_) {
      return;
    }
    constexpr std::size_t max_skipped_rows = 10'000;
    const bool expendable = connection_.transaction_state() == TransactionState::none;
    for (std::size_t skipped = 0; ResultRows::next(); ++skipped) {
      if (expendable && skipped == max_skipped_rows) {
        connection_.link_.cut();
      }
    }
    connection_.status_is_stale_ = mysql_errno(connection_.link_.handle()) != 0;
    connection_.streaming_ = false;
  }

  bool next() override {
    return !finished_ && connection_.timed(timeout_, Action::query, [this] { return fetch(); });
  }

  [[nodiscard]] std::size_t size_hint() const override { return 0; }

 private:
  bool fetch() {
    if (ResultRows::next()) {
      return true;
    }
    finished_ = true;
    connection_.streaming_ = false;
    if (mysql_errno(connection_.link_.handle()) != 0) {
      const Marks none;
      const Request request{*sql_.text, sql_.parameters, none, timeout_};
      connection_.link_.fail(&request);
    }
    return false;
  }

  MysqlConnection& connection_;
  Sql sql_;  // For keeping its values out of errors.
  std::chrono::milliseconds timeout_;
  bool finished_ = false;
};

std::unique_ptr<Rows> MysqlConnection::open_stream(const Request& request) {
  Statements::Handle statement = statements_.acquire(request.text, {}, request.text);
  if (statement->outline.action != Action::query) {
    return nullptr;
  }
  write_text(request, statement->outline);
  Result result = timed(request.timeout, Action::query, [&] { return link_.start(request); });
  if (!result) {
    return std::make_unique<BufferedRows>();
  }
  return std::make_unique<RowStream>(*this, std::move(statement), std::move(result), request);
}

}  // namespace
}  // namespace mysql

std::unique_ptr<Connection> open_mysql(const Url& url, std::size_t statement_cache_size) {
  return std::make_unique<mysql::MysqlConnection>(url, statement_cache_size);
}

}  // namespace sqlweave::driver
