#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <sqlweave/mapper/function_ref.hpp>
#include <sqlweave/mapper/sql_text.hpp>
#include <string>
#include <string_view>

namespace sqlweave::driver {

enum class Action : std::uint8_t {
  query,
  write,
  call,
  other,
  schema_change,
  setting_change,  ///< Its effect would stay with the connection after the transaction.
};

/// What a driver must know of a statement in order to send it.
struct Outline {
  /// Throws `UsageError` for a text that holds a NUL, at which a C API would cut it short.
  explicit Outline(const SqlText& text);

  /// Appends the text without any final `;`, and has `write` append what stands for each placeholder.
  void append_text(std::string& out, const SqlText& text, FunctionRef<void(std::size_t index)> write) const;
  void append_marks(std::string& out, std::string_view marks) const;

  [[nodiscard]] bool has_lasting_effects() const noexcept { return action >= Action::schema_change; }

  Action action = Action::other;
  std::size_t end = 0;  ///< Before any final `;`.
  bool ends_in_comment = false;
};

/// Whether the statement begins or ends a transaction or a savepoint.
[[nodiscard]] bool controls_transaction(std::span<const Token> statement);

}  // namespace sqlweave::driver
