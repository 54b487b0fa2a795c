#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <sqlweave/mapper/sql_text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace sqlweave::protection {

/// What rules need to know about a text. Where it cannot be sure, it says what makes a rule apply.
struct SqlTraits {
  [[nodiscard]] bool names(std::string_view lower_case_table) const {
    return std::binary_search(tables.begin(), tables.end(), lower_case_table);
  }

  /// Sorted, in lower case and without schemas. Of a statement that was not wholly read, every name in it.
  std::vector<std::string> tables;
  bool changes_schema = false;
  bool commits = false;  ///< As DDL does on MySQL.
  bool changes_rows = false;
  bool hides_count = false;  ///< It may change rows that the database does not count, as inside a WITH.
  std::optional<std::int64_t> inserted_rows;  ///< For a plain INSERT of VALUES.
};

/// Worked out on first use and kept with the text.
[[nodiscard]] const SqlTraits& traits_of(const SqlText& text);

}  // namespace sqlweave::protection
