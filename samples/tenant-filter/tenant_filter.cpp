#include "tenant_filter.hpp"

#include <algorithm>
#include <charconv>
#include <sqlweave/interceptors/analysis/query_editor.hpp>
#include <sqlweave/mapper/errors.hpp>

namespace tenancy {
namespace {

std::string required_word(const sw::Properties& properties, const std::string& name) {
  const std::vector<std::string> words = sw::list_property(properties, name);
  if (words.size() != 1) {
    throw sw::ConfigError("the property '" + name + "' needs one value");
  }
  return words.front();
}

const std::string* tenant_tag(const sw::Tags& tags) {
  const auto found = std::find_if(tags.rbegin(), tags.rend(), [](const auto& tag) { return tag.first == "tenant"; });
  return found == tags.rend() ? nullptr : &found->second;
}

/// Stricter than a database, which might store 7.4 as 7.
bool is_tenant(const sw::ValueView& value, const sw::Value& tenant) {
  return (value.kind() == sw::Kind::integer || value.kind() == sw::Kind::text) && to_string(value) == to_string(tenant);
}

}  // namespace

TenantFilter::TenantFilter(const sw::Properties& properties) {
  sw::expect_properties(properties,
                        {"column", "type", "tenant", "sharedTables", "tenantKeyedTables", "unfilteredStatements"});
  schema_ = {.column = required_word(properties, "column"),
             .shared_tables = sw::list_property(properties, "sharedTables"),
             .keyed_tables = sw::list_property(properties, "tenantKeyedTables")};
  unfiltered_statements_ = sw::list_property(properties, "unfilteredStatements");

  // It has no default, because MySQL holds 0 equal to 'acme', and 7 to '7up'.
  const std::string type = required_word(properties, "type");
  integer_ = type == "integer";
  if (!integer_ && type != "text") {
    throw sw::ConfigError("the property 'type' is that of the column: integer or text");
  }
  if (properties.contains("tenant")) {
    only_tenant_ = parse(required_word(properties, "tenant"));
    if (!only_tenant_) {
      throw sw::ConfigError("the property 'tenant' is not an integer");
    }
  }
}

std::optional<sw::Value> TenantFilter::parse(const std::string& tenant) const {
  if (!integer_) {
    return tenant.empty() ? std::nullopt : std::optional<sw::Value>(tenant);
  }
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(tenant.data(), tenant.data() + tenant.size(), number);
  return error == std::errc{} && end == tenant.data() + tenant.size() ? std::optional<sw::Value>(number) : std::nullopt;
}

sw::Value TenantFilter::tenant_of(const sw::Invocation& call) const {
  const std::string* tag = tenant_tag(call.options().tags);
  tag = tag == nullptr ? tenant_tag(call.session_tags()) : tag;
  std::optional<sw::Value> tenant = tag == nullptr ? only_tenant_ : parse(*tag);
  if (!tenant) {
    throw sw::Refusal("no-tenant", std::string("give the session or the call a tag 'tenant' that is ") +
                                       (integer_ ? "an integer" : "not empty"));
  }
  if (only_tenant_ && tenant != only_tenant_) {
    throw sw::Refusal("other-tenant", "the tag 'tenant' differs from the plugin's property 'tenant'");
  }
  return std::move(*tenant);
}

sw::Outcome TenantFilter::intercept(sw::Invocation& call, sw::Next next) const {
  if (std::find(unfiltered_statements_.begin(), unfiltered_statements_.end(), call.statement().id) !=
      unfiltered_statements_.end()) {
    return next(call);
  }
  for (sw::Sql& part : call.bound_sql().parts) {
    const std::optional<Rewrite>& rewrite =
        part.text->memo().get(rewrite_key_, [&] { return rewrite_for_tenant(*part.text, schema_); });
    if (!rewrite) {
      continue;
    }
    const sw::Value tenant = tenant_of(call);
    for (const sw::analysis::Constant& stored : rewrite->stored_tenants) {
      if (!is_tenant(stored.value(part.parameters), tenant)) {
        throw sw::Refusal("other-tenant", "the statement gives " + schema_.column + " another value than the tenant");
      }
    }
    sw::analysis::apply(rewrite->sql, part, {&tenant, 1});
  }
  return next(call);
}

}  // namespace tenancy
