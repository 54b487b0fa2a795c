#include "interceptors/src/sharding/state/table_definition.hpp"

#include "interceptors/src/sharding/state/catalog.hpp"

namespace sqlweave::sharding {
namespace {

std::string create_statement(Database& database, std::string_view table) {
  const std::vector<Row> rows =
      database.dialect() == Dialect::mysql
          ? database.query("SHOW CREATE TABLE " + quote_name(table, Dialect::mysql))
          : database.query("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name = ? COLLATE NOCASE",
                           {std::string(table)});
  return rows.empty() ? "" : text_of(rows[0][1]);
}

}  // namespace

TableDefinition::TableDefinition(Database& database, std::string_view table)
    : text_(create_statement(database, table), {}, database.dialect()), tokens_(text_) {
  if (const std::uint32_t open = tokens_.find({0, tokens_.size()}, {"("}); open < tokens_.size()) {
    items_ = tokens_.split(tokens_.inside(open));
    options_ = {tokens_.after(open), tokens_.size()};
  }
}

}  // namespace sqlweave::sharding
