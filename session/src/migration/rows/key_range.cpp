#include "session/src/migration/rows/key_range.hpp"

#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>
#include <sqlweave/mapper/errors.hpp>

#include "mapper/src/text/strings.hpp"

namespace sqlweave::migration {
namespace {

/// MySQL sorts an ENUM by its number, but compares it with text as text.
bool sorts_as_number(const Site& site, std::size_t column) {
  return site.schema.columns[column].type == sharding::ColumnType::enumeration;
}

std::string key_list(const Site& site, std::string_view qualifier, FunctionRef<std::string_view(std::size_t)> suffix) {
  std::vector<std::string> parts;
  parts.reserve(site.schema.primary_key.size());
  for (const std::size_t column : site.schema.primary_key) {
    parts.push_back(fmt::format("{}.{}{}", qualifier, site.column(column), suffix(column)));
  }
  return text::join(parts, ", ");
}

void write_bound(SqlWriter& out, const Site& site, std::string_view qualifier, const Row& bound, bool upper) {
  const std::size_t size = bound.size();
  if (site.dialect() != Dialect::mysql) {
    out.append(fmt::format("({}) {} (", key_list(site, qualifier, [](std::size_t) { return ""; }), upper ? "<=" : ">"));
    for (std::size_t part = 0; part < size; ++part) {
      out.append(part == 0 ? "" : ", ").parameter(bound[part]);
    }
    out.append(")");
    return;
  }
  // MySQL uses no index to compare rows.
  for (std::size_t part = 0; part < size; ++part) {
    const std::string column = fmt::format("{}.{}", qualifier, site.column(site.schema.primary_key[part]));
    const bool last = part + 1 == size;
    out.append(fmt::format("({} {} ", column, !upper ? ">" : last ? "<=" : "<")).parameter(bound[part]);
    if (!last) {
      out.append(fmt::format(" OR {} = ", column)).parameter(bound[part]).append(" AND ");
    }
  }
  out.append(std::string(size, ')'));
}

Row key_at(const Site& site, std::string_view table, const KeyRange& range, std::string_view direction,
           std::int64_t offset) {
  SqlWriter out(site.dialect());
  const auto selected = [&](std::size_t column) { return sorts_as_number(site, column) ? " + 0" : ""; };
  out.append(fmt::format("SELECT {} FROM {} WHERE ", key_list(site, "t", selected), by_primary_key(site, table, "t")));
  write_range(out, site, "t", range);
  out.append(fmt::format(" ORDER BY {} LIMIT 1 OFFSET ", key_list(site, "t", [&](std::size_t) { return direction; })));
  std::vector<Row> rows = site.database.query(out.parameter(offset).finish());
  return rows.empty() ? Row{} : std::move(rows.front());
}

/// A letter for each kind of value. Those from `decimal` on are spelt in hex, and the others as their 64 bits.
constexpr std::string_view letters = "-biurdhlzntx";
static_assert(letters.size() == static_cast<std::size_t>(Kind::bytes) + 1);

ValueView from_bits(char letter, std::int64_t bits) {
  switch (letter) {
    case 'b':
      return ValueView::of_boolean(bits != 0);
    case 'u':
      return ValueView::of_unsigned(static_cast<std::uint64_t>(bits));
    case 'r':
      return ValueView::of_real(std::bit_cast<double>(bits));
    case 'd':
      return ValueView::of_date(std::chrono::sys_days{std::chrono::days{bits}});
    case 'h':
      return ValueView::of_time(Time{bits});
    case 'l':
      return ValueView::of_local_timestamp(LocalTimestamp{Time{bits}});
    case 'z':
      return ValueView::of_timestamp(Timestamp{Time{bits}});
    default:
      return ValueView::of_integer(bits);
  }
}

}  // namespace

std::string by_primary_key(const Site& site, std::string_view table, std::string_view alias) {
  // Through a covering index, MySQL would also lock that index's entries instead of the rows.
  return fmt::format("{} AS {}{}", site.quoted(table), alias,
                     site.dialect() == Dialect::mysql ? " FORCE INDEX (PRIMARY)" : "");
}

void write_range(SqlWriter& out, const Site& site, std::string_view qualifier, const KeyRange& range) {
  if (!range.after.empty()) {
    write_bound(out, site, qualifier, range.after, false);
  }
  if (!range.last.empty()) {
    write_bound(out.append(range.after.empty() ? "" : " AND "), site, qualifier, range.last, true);
  } else if (range.after.empty()) {
    out.append("1 = 1");
  }
}

Row last_key(const Site& site, std::string_view table) { return key_at(site, table, {}, " DESC", 0); }

KeyRange Chunks::peek(std::int64_t rows) const {
  Row last = key_at(*site_, table_, rest_, "", rows - 1);
  return last.empty() ? rest_ : KeyRange{rest_.after, std::move(last)};
}

void Chunks::pass(const KeyRange& chunk) {
  done_ = chunk.last == rest_.last;
  if (!done_ && chunk.last == rest_.after) {
    throw Refusal("shard-key-order", fmt::format("the primary key of {} does not compare equal to itself once read, so "
                                                 "it cannot be walked in chunks; give it an exact type",
                                                 site_->rule.name));
  }
  rest_.after = chunk.last;
}

std::string encode_key(const Row& key) {
  std::string text;
  for (const Value& part : key) {
    text.append(text.empty() ? "" : ",").push_back(letters.at(static_cast<std::size_t>(part.kind())));
    if (part.view().has_chars()) {
      text::append_hex(text, part.view().chars());
    } else {
      text += std::to_string(part.view().integer());
    }
  }
  return text;
}

Row decode_key(std::string_view text) {
  Row key;
  for (const std::string& part : text::split_list(text)) {
    const char letter = part.front();
    if (letter != 'n' && letter != 't' && letter != 'x') {
      key.emplace_back(from_bits(letter, text::parse_integer(part.substr(1)).value_or(0)));
      continue;
    }
    const std::string chars = boost::algorithm::unhex(part.substr(1));
    key.emplace_back(letter == 'n'   ? ValueView::of_decimal(chars)
                     : letter == 't' ? ValueView::of_text(chars)
                                     : ValueView::of_bytes(chars));
  }
  return key;
}

}  // namespace sqlweave::migration
