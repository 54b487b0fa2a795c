#include "interceptors/src/sharding/run/assignments.hpp"

#include <algorithm>

#include "interceptors/src/sharding/plan/confinement.hpp"

namespace sqlweave::sharding {
namespace {

const MemoKey& entries_key() {
  static const MemoKey key;
  return key;
}

bool is_target_column(const Plan& plan, TokenRange range, const std::string& column) {
  const std::optional<analysis::ColumnName> name = plan.tokens().column_name(range);
  return name && is_column_of(plan.syntax, *name, plan.target->index, column);
}

/// The argument, if the range is one call of this function.
TokenRange argument_of(const analysis::Tokens& tokens, TokenRange range, analysis::Words functions) {
  const bool called = tokens.is_any(range.begin, functions) && tokens.is(range.begin + 1, "(") &&
                      tokens.after(range.begin + 1) == range.end;
  return called ? tokens.inside(range.begin + 1) : TokenRange{};
}

/// `VALUES(column)`, `excluded.column`, or the same with MySQL's alias for the new row.
bool is_inserted_value(const Plan& plan, TokenRange value, const std::string& column) {
  const analysis::Tokens& tokens = plan.tokens();
  const TokenRange tail = plan.syntax.insert.tail;
  const std::string row = tokens.is(tail.begin, "as") ? tokens.name(tail.begin + 1) : "excluded";
  const std::optional<analysis::ColumnName> name = tokens.column_name(value);
  return is_target_column(plan, argument_of(tokens, value, {"values", "value"}), column) ||
         (name && name->qualified() && tokens.names(name->qualifier(), row) && tokens.names(name->column(), column));
}

std::optional<Constant> required_value(const Plan& plan, const std::string& column) {
  for (const TokenRange condition : analysis::conjuncts(plan.tokens(), plan.syntax.main().where.body)) {
    const std::vector<TokenRange> sides = plan.tokens().split(plan.tokens().unwrapped(condition), {"="});
    if (sides.size() == 2 && is_target_column(plan, sides[0], column)) {
      return analysis::constant(plan.tokens(), sides[1]);
    }
  }
  return std::nullopt;
}

}  // namespace

Assignments::Assignments(const Statement& statement, const TableSchema& schema)
    : schema_(schema),
      parameters_(statement.sql.parameters),
      entries_(statement.plan.memo.get(entries_key(), &schema, [&] { return read(statement.plan, schema); })) {}

std::vector<Assignments::Entry> Assignments::read(const Plan& plan, const TableSchema& schema) {
  const analysis::Tokens& tokens = plan.tokens();
  std::vector<Entry> entries;
  for (const analysis::Assignment& assignment : plan.syntax.assignments) {
    const std::optional<std::size_t> column = schema.find_column(tokens.name(assignment.column.column()));
    if (!column || (assignment.column.qualified() &&
                    plan.syntax.resolve(plan.syntax.main_block, assignment.column.qualifier()) != plan.target->index)) {
      continue;
    }
    const std::string& name = schema.columns[*column].name;
    if (!is_target_column(plan, assignment.value, name) &&
        !is_target_column(plan, argument_of(tokens, assignment.value, {"last_insert_id"}), name)) {
      entries.push_back({.column = *column,
                         .takes_inserted = is_inserted_value(plan, assignment.value, name),
                         .value = analysis::constant(tokens, assignment.value),
                         .required = required_value(plan, name)});
    }
  }
  return entries;
}

bool Assignments::changes(std::size_t column) const {
  const Column& described = schema_.columns[column];
  return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    // MySQL's ON UPDATE changes a timestamp that no assignment names.
    if (described.computed || (described.varying_default && described.type == ColumnType::timestamp)) {
      return true;
    }
    if (entry.column != column || !entry.value || !entry.required) {
      return entry.column == column;
    }
    // On MySQL the number 7 matches the text '07', and would replace it with '7'.
    const ValueView value = entry.value->value(parameters_);
    return value != entry.required->value(parameters_) || (described.type == ColumnType::text && value.is_number());
  });
}

bool Assignments::changes_any(const std::vector<std::size_t>& columns) const {
  return std::any_of(columns.begin(), columns.end(), [&](std::size_t column) { return changes(column); });
}

bool Assignments::changes_a_unique_key() const {
  return std::any_of(schema_.unique_keys.begin(), schema_.unique_keys.end(),
                     [&](const UniqueKey& key) { return key.plain ? changes_any(key.columns) : !entries_.empty(); });
}

bool Assignments::invents(std::size_t column) const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [&](const Entry& entry) { return entry.column == column && !entry.takes_inserted; });
}

}  // namespace sqlweave::sharding
