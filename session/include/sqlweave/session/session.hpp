#pragma once

#include <memory>
#include <sqlweave/session/scope.hpp>
#include <sqlweave/session/transaction.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace sqlweave {

/// One unit of work's way to the databases, for one thread at a time. Each of its own statements commits by itself, and
/// it holds a connection only during a call, a transaction or a cursor. It keeps its factory alive.
class Session final : public Scope {
 public:
  /// Adds to the marks of every later statement, in transactions too, or replaces the tag of that name.
  void set_tag(std::string name, std::string value);
  void remove_tag(std::string_view name);
  [[nodiscard]] const Tags& tags() const;

 private:
  friend class SessionFactory;

  explicit Session(std::shared_ptr<detail::SessionState> state) noexcept : Scope(std::move(state), 0) {}
};

}  // namespace sqlweave
