#include "table.hpp"

#include <algorithm>
#include <vector>

#include "json.hpp"
#include "terminal.hpp"

namespace sqlweave::cli {
namespace {

constexpr std::string_view scalar_column = "value";

/// A row lacks the keys of its NULLs, so every row is asked. A new key goes after the one before it in its row.
std::vector<std::string> columns_of(const Value::List& rows) {
  std::vector<std::string> columns;
  for (const Value& row : rows) {
    auto next = columns.begin();
    const auto place = [&](std::string_view name) {
      const auto found =
          next != columns.end() && *next == name ? next : std::find(columns.begin(), columns.end(), name);
      next = (found == columns.end() ? columns.emplace(next, name) : found) + 1;
    };
    if (row.kind() == Kind::map) {
      for (const Value::Entry& entry : row.entries()) {
        place(entry.key);
      }
    } else if (!row.is_null()) {
      place(scalar_column);
    }
  }
  if (columns.empty()) {
    columns.emplace_back(scalar_column);
  }
  return columns;
}

const Value& cell_of(const Value& row, std::string_view column) {
  return row.kind() != Kind::map && column == scalar_column ? row : row[column];
}

std::string text_of(const Value& cell) { return cell.view().is_compound() ? to_json(cell) : to_string(cell); }

/// The heading, a rule and the cells of one column, all of one width.
std::vector<std::string> lay_out(const Value::List& rows, const std::string& column) {
  std::vector<std::string> lines{harmless(column), ""};
  bool numeric = true;
  for (const Value& row : rows) {
    const Value& cell = cell_of(row, column);
    numeric = numeric && (cell.is_null() || cell.view().is_number());
    lines.push_back(cell.is_null() ? "NULL" : harmless(text_of(cell)));
  }
  // One very long cell juts out, rather than pad every other row to its length.
  constexpr std::size_t widest = 200;
  std::size_t width = 0;
  for (const std::string& line : lines) {
    width = std::max(width, std::min(display_width(line), widest));
  }
  lines[1].assign(width, '-');
  for (std::string& line : lines) {
    line.insert(numeric ? 0 : line.size(), width - std::min(width, display_width(line)), ' ');
  }
  return lines;
}

void append_field(std::string& out, const Value& cell) {
  if (cell.is_null()) {
    return;
  }
  std::string text = text_of(cell);
  const std::size_t first = text.find_first_not_of(" \n");
  if (!cell.view().is_number() && first != std::string::npos &&
      std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos) {
    text.insert(0, 1, '\'');
  }
  // Some spreadsheets also split at a semicolon or tab.
  if (!text.empty() && text.find_first_of(",;\t\"\r\n") == std::string::npos) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    out.append(c == '"' ? 2 : 1, c);
  }
  out += '"';
}

}  // namespace

std::string to_table(const Value::List& rows) {
  std::vector<std::vector<std::string>> columns;
  for (const std::string& column : columns_of(rows)) {
    columns.push_back(lay_out(rows, column));
  }
  std::string out;
  for (std::size_t index = 0; index < columns.front().size(); ++index) {
    std::string line;
    for (const auto& column : columns) {
      line.append(column[index]).append("  ");
    }
    line.erase(line.find_last_not_of(' ') + 1);
    out.append(index == 0 ? styled(line, Style::bold) : line).append("\n");
  }
  return out;
}

std::string to_csv(const Value::List& rows) {
  const std::vector<std::string> columns = columns_of(rows);
  std::string out;
  for (const std::string& column : columns) {
    append_field(out, column);
    out += &column == &columns.back() ? '\n' : ',';
  }
  for (const Value& row : rows) {
    for (const std::string& column : columns) {
      append_field(out, cell_of(row, column));
      out += &column == &columns.back() ? '\n' : ',';
    }
  }
  return out;
}

}  // namespace sqlweave::cli
