#pragma once

#include <optional>
#include <sqlweave/interceptors/analysis/expressions.hpp>
#include <string>
#include <vector>

namespace tenancy {

namespace sw = sqlweave;

/// Every table has the tenant column, unless it is listed as shared.
struct Schema {
  std::string column;
  std::vector<std::string> shared_tables;
  std::vector<std::string> keyed_tables;  ///< Each of their unique keys has the tenant column.
};

/// A statement for any tenant, who is its one argument.
struct Rewrite {
  sw::SqlTemplate sql;
  /// What the statement itself stores in the tenant column. Each must be the tenant.
  std::vector<sw::analysis::Constant> stored_tenants;
};

/// Nothing if the statement names only shared tables. Throws `Refusal` if it could reach another tenant's rows.
[[nodiscard]] std::optional<Rewrite> rewrite_for_tenant(const sw::SqlText& text, const Schema& schema);

}  // namespace tenancy
