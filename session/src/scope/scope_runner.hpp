#pragma once

#include <memory>
#include <sqlweave/session/transaction.hpp>

namespace sqlweave::detail {

/// Runs callbacks in transactions.
class ScopeRunner {
 public:
  /// Opens a transaction, or a savepoint in the session's innermost, and commits it if `work` returns and has not ended
  /// it. Only a whole transaction is tried again.
  static void run(const std::shared_ptr<SessionState>& session, const TransactOptions& options,
                  FunctionRef<void(Transaction&)> work);

  /// Lends a read-only transaction to `work`. If it is to run on a replica, it must have run nothing yet.
  static void read(Transaction& tx, bool on_replica, FunctionRef<void(ReadTransaction&)> work);
};

}  // namespace sqlweave::detail
