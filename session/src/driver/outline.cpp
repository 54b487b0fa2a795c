#include "session/src/driver/outline.hpp"

#include <algorithm>
#include <initializer_list>
#include <sqlweave/mapper/errors.hpp>

#include "mapper/src/text/strings.hpp"

namespace sqlweave::driver {
namespace {

bool is_any(const Token& token, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) { return token.is(word); });
}

/// A WITH writes if a write follows its queries, or is one of them.
bool with_writes(std::span<const Token> tokens) {
  for (std::size_t index = 1; index + 1 < tokens.size(); ++index) {
    if (is_any(tokens[index - 1], {"(", ")"}) && !is_any(tokens[index + 1], {"(", ")", ",", "from"}) &&
        is_any(tokens[index], {"insert", "update", "replace", "merge"})) {
      return true;
    }
    if (tokens[index].is("delete") && tokens[index + 1].is("from")) {
      return true;
    }
  }
  return false;
}

bool sets_only_user_variables(std::span<const Token> tokens) {
  int depth = 0;
  for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
    depth += static_cast<int>(tokens[index].is("(")) - static_cast<int>(tokens[index].is(")"));
    const Token& subject = tokens[index + 1];
    const bool starts_item = index == 0 || (depth == 0 && tokens[index].is(","));
    if (starts_item && (subject.kind != TokenKind::variable || subject.text.starts_with("@@"))) {
      return false;
    }
  }
  return true;
}

/// PostgreSQL's `set_config(name, value, is_local)` is a SET unless its last argument is `true`.
bool configures_session(std::span<const Token> tokens) {
  for (std::size_t call = 0; call + 1 < tokens.size(); ++call) {
    if (!tokens[call].is("set_config") || !tokens[call + 1].is("(")) {
      continue;
    }
    std::size_t end = call + 2;
    for (int depth = 1; end < tokens.size() && depth > 0; ++end) {
      depth += static_cast<int>(tokens[end].is("(")) - static_cast<int>(tokens[end].is(")"));
    }
    if (!tokens[end - 2].is("true")) {
      return true;
    }
  }
  return false;
}

bool changes_settings(std::span<const Token> tokens, Dialect dialect) {
  const Token& first = tokens.front();
  if (first.is("set") && tokens.size() > 1) {
    return dialect == Dialect::postgresql ? !is_any(tokens[1], {"local", "transaction", "constraints"})
                                          : !tokens[1].is("statement") && !sets_only_user_variables(tokens);
  }
  if (first.is("pragma")) {
    return std::any_of(tokens.begin(), tokens.end(), [](const Token& token) { return token.is("="); });
  }
  return is_any(first, {"use", "reset", "discard", "listen"}) || (first.is("lock") && dialect == Dialect::mysql) ||
         (first.is("deallocate") && dialect == Dialect::postgresql);
}

Action action_of(std::span<const Token> tokens, Dialect dialect) {
  if (tokens.empty()) {
    return Action::other;
  }
  const Token& first = tokens.front();
  // MariaDB's SET STATEMENT name = value FOR ... does what the statement after it does.
  if (first.is("set") && tokens.size() > 1 && tokens[1].is("statement")) {
    const auto inner = std::find_if(tokens.begin(), tokens.end(), [](const Token& token) { return token.is("for"); });
    if (tokens.end() - inner > 1 && !inner[1].is("set")) {
      return action_of({inner + 1, tokens.end()}, dialect);
    }
  }
  if (is_any(first, {"select", "values", "table", "(", "with"})) {
    if (first.is("with") && with_writes(tokens)) {
      return Action::write;
    }
    return dialect == Dialect::postgresql && configures_session(tokens) ? Action::setting_change : Action::query;
  }
  if (is_any(first, {"insert", "update", "delete", "replace", "merge", "load"})) {
    return Action::write;
  }
  if (is_any(first, {"call", "{"})) {
    return Action::call;
  }
  if (is_any(first, {"create", "alter", "drop", "rename"})) {
    return Action::schema_change;
  }
  return changes_settings(tokens, dialect) ? Action::setting_change : Action::other;
}

/// Whether a value next to this character would run into it.
bool is_sticky(char c) { return text::is_word_char(c) || c == '$' || c == '\'' || c == '.' || c == '@' || c == '?'; }

}  // namespace

bool controls_transaction(std::span<const Token> statement) {
  if (statement.empty()) {
    return false;
  }
  const Token& first = statement.front();
  if (is_any(first, {"start", "prepare"})) {
    return statement.size() > 1 && statement[1].is("transaction");
  }
  if (first.is("begin")) {
    return std::none_of(statement.begin(), statement.end(), [](const Token& token) { return token.is("atomic"); });
  }
  return is_any(first, {"commit", "end", "rollback", "abort", "savepoint", "release", "xa"});
}

Outline::Outline(const SqlText& text) : action(action_of(text.tokens(), text.dialect())), end(text.text().size()) {
  const std::string_view sql = text.text();
  if (sql.find('\0') != std::string_view::npos) {
    throw UsageError("the statement's text holds a NUL character; pass such data as a parameter");
  }
  std::span<const Token> tokens = text.tokens();
  for (; !tokens.empty() && tokens.back().is(";"); tokens = tokens.first(tokens.size() - 1)) {
    end = static_cast<std::size_t>(tokens.back().text.data() - sql.data());
  }
  const std::size_t last =
      tokens.empty() ? 0 : static_cast<std::size_t>(tokens.back().text.data() - sql.data()) + tokens.back().text.size();
  ends_in_comment = !text::trim(sql.substr(last, end - last)).empty();
}

void Outline::append_text(std::string& out, const SqlText& text, FunctionRef<void(std::size_t)> write) const {
  const std::string& sql = text.text();
  std::size_t copied = 0;
  std::size_t index = 0;
  for (const std::size_t offset : text.placeholders()) {
    out.append(sql, copied, offset - copied);
    if (offset > 0 && is_sticky(sql[offset - 1])) {
      out += ' ';
    }
    write(index++);
    copied = offset + 1;
    if (is_sticky(sql[copied])) {
      out += ' ';
    }
  }
  out.append(sql, copied, std::max(end, copied) - copied);
}

void Outline::append_marks(std::string& out, std::string_view marks) const {
  if (!marks.empty()) {
    out += ends_in_comment ? '\n' : ' ';
    out += marks;
  }
}

}  // namespace sqlweave::driver
