#include "mapper/src/dynamic/statement_parts.hpp"

#include <algorithm>

#include "mapper/src/dynamic/draft.hpp"

namespace sqlweave::dynamic {
namespace {

using Tokens = std::span<const Token>;

bool is_code(const Token& token) { return token.kind != TokenKind::comment; }

bool runs(const Token& token) { return is_code(token) || is_live_comment(token); }

/// The tokens from the first that is no comment.
Tokens from_code(Tokens tokens) { return {std::find_if(tokens.begin(), tokens.end(), is_code), tokens.end()}; }

Token first_code(Tokens tokens) { return from_code(tokens).empty() ? Token{} : from_code(tokens).front(); }

/// Whether the statement that begins here may hold others. Elsewhere `begin` and `end` may be mere column names.
bool has_body(Tokens tokens) {
  tokens = from_code(tokens);
  if (tokens.empty()) {
    return false;
  }
  if (tokens[0].is("begin")) {
    const Token next = first_code(tokens.subspan(1));
    return !next.is(";") && !is_one_of(next, " transaction work deferred immediate exclusive isolation read ");
  }
  if (!tokens[0].is("create")) {
    return false;
  }
  const auto what = std::find_if(tokens.begin(), tokens.end(), [](const Token& token) {
    return token.is(";") || is_one_of(token, " trigger procedure function event table view index ");
  });
  return what != tokens.end() && is_one_of(*what, " trigger procedure function event ");
}

/// How a token changes the depth of blocks in a routine's body.
int block_step(Tokens tokens, std::size_t index) {
  const Token& token = tokens[index];
  const Token previous = index > 0 ? tokens[index - 1] : Token{};
  if (previous.is(".")) {
    return 0;
  }
  if (token.is("end")) {
    return is_one_of(first_code(tokens.subspan(index + 1)), " if loop while repeat for ") ? 0 : -1;
  }
  return token.is("begin") || (token.is("case") && !previous.is("end")) ? 1 : 0;
}

std::size_t statement_length(Tokens tokens) {
  const bool body = has_body(tokens);
  int depth = 0;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    const char symbol = token.kind == TokenKind::symbol && token.text.size() == 1 ? token.text.front() : ' ';
    if (symbol == ';' && depth <= 0) {
      return index;
    }
    depth += symbol == '(' ? 1 : symbol == ')' ? -1 : body ? block_step(tokens, index) : 0;
  }
  return tokens.size();
}

}  // namespace

std::vector<Tokens> split_statements(Tokens tokens) {
  std::vector<Tokens> parts;
  while (!tokens.empty()) {
    const Tokens part = tokens.first(statement_length(tokens));
    if (std::any_of(part.begin(), part.end(), runs)) {
      parts.push_back(part);
    }
    tokens = tokens.subspan(std::min(part.size() + 1, tokens.size()));
  }
  return parts;
}

}  // namespace sqlweave::dynamic
