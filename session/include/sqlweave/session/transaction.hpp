#pragma once

#include <cstdint>
#include <memory>
#include <sqlweave/session/scope.hpp>
#include <utility>

namespace sqlweave {

/// A transaction or a savepoint, on the data source that its first statement chose. Leaving its scope without `commit`
/// rolls back. Once it has ended, using it throws `UsageError`.
class [[nodiscard]] Transaction final : public Scope {
 public:
  Transaction(Transaction&&) noexcept = default;
  Transaction& operator=(Transaction&&) = delete;
  ~Transaction();

  /// For a savepoint, hands its work to the enclosing scope. If the database has given the transaction up, rolls back
  /// and throws `DatabaseError`. Throws `CommitInDoubt` if the link drops meanwhile.
  void commit();

  /// Also ends inner scopes and an open cursor. Does nothing if it was rolled back already.
  void rollback();

 private:
  friend class Scope;

  Transaction(std::shared_ptr<detail::SessionState> state, std::uint64_t id) noexcept : Scope(std::move(state), id) {}

  bool committed_ = false;
};

}  // namespace sqlweave
