#include "session/src/call/calls.hpp"

#include <algorithm>
#include <limits>
#include <sqlweave/mapper/errors.hpp>
#include <sqlweave/mapper/sql_writer.hpp>

#include "session/src/call/keys.hpp"
#include "session/src/call/sql_facts.hpp"

namespace sqlweave::detail {
namespace {

void append_limit(Sql& sql, const Page& page) {
  static const MemoKey key;
  const SqlText& text = *sql.text;
  const SqlTemplate& paged = text.memo().get(key, [&] {
    const auto end = static_cast<std::uint32_t>(text.tokens().size());
    const std::size_t count = text.placeholders().size();
    SqlWriter writer(text);
    writer.copy_gap(0).copy({0, end}).append(" LIMIT ").argument(count).append(" OFFSET ").argument(count + 1);
    return writer.copy_gap(end).finish_template();
  });
  constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
  sql.parameters.push_back({.value = std::min(page.limit, largest)});
  sql.parameters.push_back({.value = std::min(page.offset, largest)});
  sql.text = paged.text();
}

/// Makes room once for the results that are known to come, and still grows in steps when more keep coming.
class Appender {
 public:
  explicit Appender(Slot list) : list_(list), element_(list.type().element()) {}

  [[nodiscard]] const TypeInfo& element() const noexcept { return element_; }

  Slot operator()(std::size_t expected) const {
    const TypeInfo& type = list_.type();
    if (expected > 1 && !reserved_) {
      type.reserve(list_.address(), type.size(list_.address()) + expected);
      reserved_ = true;
    }
    return {type.emplace(list_.address()), element_};
  }

 private:
  Slot list_;
  const TypeInfo& element_;
  mutable bool reserved_ = false;
};

class LabelKeeper final : public RowSink {
 public:
  LabelKeeper(RowSink& next, RunResult& result) : next_(next), result_(result) {}

  void consume(Rows& rows) override {
    if (!std::exchange(result_.has_rows, true)) {
      result_.columns = rows.columns().labels;
    }
    next_.consume(rows);
  }

 private:
  RowSink& next_;
  RunResult& result_;
};

}  // namespace

void expect_no_page(const Execution& execution) {
  if (execution.options().page) {
    throw UsageError("a page cannot limit a write; put the limit in the statement");
  }
}

result::Window prepare(Execution& execution, const Params& params) {
  const MappedStatement& statement = execution.statement();
  if (statement.kind != StatementKind::select) {
    expect_no_page(execution);
  }
  if (statement.key_source == KeySource::select_before) {
    return {};
  }
  execution.render(params.view());
  const std::optional<Page>& page = execution.options().page;
  if (!page) {
    return {};
  }
  std::vector<Sql>& parts = execution.sql().parts;
  if (parts.size() == 1 && facts_of(*parts.front().text).pageable && result::one_result_per_row(statement)) {
    append_limit(parts.front(), *page);
    return {};
  }
  return {.offset = page->offset, .limit = page->limit};
}

WriteResult perform(Execution& execution, const Params& params, RowSink* sink) {
  const MappedStatement& statement = execution.statement();
  if (statement.key_source != KeySource::none || statement.callable) {
    KeyWriter writer;
    WriteResult result = run_with_keys(execution, params, sink, writer);
    writer.keep();
    return result;
  }
  const ValueView parameter = params.view();
  return {.count = execution.run({&parameter, 1}, sink)};
}

void read(Execution& execution, const Params& params, const TypeInfo& type, FunctionRef<Slot(std::size_t)> place) {
  result::Collector collector(execution.request(type, prepare(execution, params)), place);
  perform(execution, params, &collector);
  collector.finish();
}

void read_list(Execution& execution, const Params& params, Slot list) {
  const Appender appender(list);
  read(execution, params, appender.element(), appender);
}

RunResult read_anything(Execution& execution, const Params& params) {
  RunResult result;
  const Appender appender(slot_of(result.rows));
  result::Collector collector(execution.request(appender.element(), prepare(execution, params)), appender);
  LabelKeeper sink(collector, result);
  static_cast<WriteResult&>(result) = perform(execution, params, &sink);
  collector.finish();
  return result;
}

WriteResult write(Execution& execution, const Params& params) {
  expect_no_page(execution);
  prepare(execution, params);
  return perform(execution, params, nullptr);
}

}  // namespace sqlweave::detail
