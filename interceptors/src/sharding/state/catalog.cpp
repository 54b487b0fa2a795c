#include "interceptors/src/sharding/state/catalog.hpp"

#include <fmt/core.h>

#include <sqlweave/interceptors/analysis/tokens.hpp>
#include <sqlweave/mapper/errors.hpp>

#include "interceptors/src/sharding/state/catalog_readers.hpp"
#include "mapper/src/text/strings.hpp"

namespace sqlweave::sharding {

std::string text_of(const Value& cell) {
  if (cell.view().has_chars()) {
    return std::string(cell.view().chars());
  }
  return cell.is_null() ? "" : to_string(cell);
}

bool name_is_taken(Database& database, std::string_view name) {
  const char* sql = "SELECT 1 WHERE to_regclass(quote_ident(?)) IS NOT NULL";
  if (database.dialect() == Dialect::sqlite) {
    sql = "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type <> 'trigger'";
  } else if (database.dialect() == Dialect::mysql) {
    sql = "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?";
  }
  return !database.query(sql, {std::string(name)}).empty();
}

std::optional<TableSchema> read_table(Database& database, std::string_view name) {
  TableSchema schema = database.dialect() == Dialect::sqlite  ? read_sqlite_table(database, name)
                       : database.dialect() == Dialect::mysql ? read_mysql_table(database, name)
                                                              : read_postgresql_table(database, name);
  return schema.columns.empty() ? std::nullopt : std::optional(std::move(schema));
}

TableSchema read_schema(Database& database, const TableRule& rule) {
  std::optional<TableSchema> schema = read_table(database, rule.name);
  if (!schema) {
    throw ConfigError(fmt::format("the data source {} has no table '{}'", database.source().name, rule.name));
  }
  const std::optional<std::size_t> column = schema->find_column(rule.column);
  if (!column) {
    std::vector<std::string_view> names;
    names.reserve(schema->columns.size());
    for (const Column& candidate : schema->columns) {
      names.emplace_back(candidate.name);
    }
    throw ConfigError(fmt::format("{} has no column '{}' to shard by{}", rule.name, rule.column,
                                  text::did_you_mean(rule.column, names)));
  }
  schema->sharding_column = *column;
  return std::move(*schema);
}

bool is_constant(std::string expression, Dialect dialect) {
  const SqlText text(std::move(expression), {}, dialect);
  const analysis::Tokens tokens(text);
  TokenRange range = tokens.unwrapped({0, tokens.size()});
  if (range.empty()) {
    return true;
  }
  range.begin += tokens.is_any(range.begin, {"-", "+"}) ? 1U : 0U;
  const TokenKind kind = tokens[range.begin].kind;
  if (kind != TokenKind::string && kind != TokenKind::number &&
      !tokens.is_any(range.begin, {"null", "true", "false"})) {
    return false;
  }
  const auto is_operator = [&](std::uint32_t index) {
    return tokens[index].kind == TokenKind::symbol && !tokens.is_any(index, {"(", "[", "."});
  };
  return range.size() == 1 ||
         (tokens.is(range.begin + 1, "::") && tokens.find_if({range.begin + 2, range.end}, is_operator) == range.end);
}

void add_unique_keys(TableSchema& schema, const std::vector<Row>& parts) {
  for (const Row& part : parts) {
    std::string name = text_of(part[0]);
    if (schema.unique_keys.empty() || schema.unique_keys.back().name != name) {
      schema.unique_keys.push_back({.name = std::move(name)});
    }
    UniqueKey& key = schema.unique_keys.back();
    const std::optional<std::size_t> column = schema.find_column(text_of(part[2]));
    const bool whole = column && part[3].as<bool>();
    if (column && part[1].as<bool>()) {
      schema.primary_key.push_back(*column);
    }
    if (column && whole) {
      key.columns.push_back(*column);
    }
    key.plain = key.plain && whole && part[4].as<bool>();
  }
}

}  // namespace sqlweave::sharding
