#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tests/support/twin_databases.hpp"

// The tables that generated statements run on. Each has a key, an `id` that no two of its rows share, the text `s`, the
// integer `n`, the decimal `d`, and `e`, which does not sort as plain text does.
namespace sqlweave::testing {

struct ModelTable {
  std::string_view name;
  std::string_view key;
  std::string_view key_type;  ///< `text`, `integer` or `date`.
  bool sharded = true;
};

inline constexpr std::array<ModelTable, 8> model_tables{{{"item", "wh", "text"},
                                                         {"movement", "wh", "text"},
                                                         {"ledger", "account", "integer"},
                                                         {"entry", "account", "integer"},
                                                         {"daily", "dated", "date"},
                                                         {"depot", "wh", "text", false},
                                                         {"holder", "account", "integer", false},
                                                         {"calendar", "dated", "date", false}}};

/// The one table that generates ids. Those are above this, and explicit ones are not.
constexpr std::string_view generating_table = "movement";
constexpr std::int64_t last_explicit_id = 1000;

/// The seed decides the rows, whether SQLite's keys ignore case, and which table has which calculator.
[[nodiscard]] TwinDatabases::Setup model_setup(Dialect dialect, std::uint64_t seed);

}  // namespace sqlweave::testing
