#include "session/src/factory/guards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sqlweave/interceptors/database_protector.hpp>
#include <sqlweave/interceptors/table_sharding.hpp>
#include <sqlweave/session/factory.hpp>

#include "interceptors/src/metrics/meters.hpp"
#include "interceptors/src/protection/rule_check.hpp"
#include "session/src/factory/recipe.hpp"

namespace sqlweave {
namespace {

template <class T>
T* find_in(const detail::FactoryState& factory) {
  for (Interceptor* interceptor : factory.interceptors) {
    if (auto* found = dynamic_cast<T*>(interceptor)) {
      return found;
    }
  }
  return nullptr;
}

}  // namespace

void detail::start_guards(const std::shared_ptr<FactoryState>& factory, Problems& problems) {
  if (factory->settings.metrics) {
    factory->events.set_meters(std::make_shared<metering::Meters>());
  }
  auto* protector = find_in<DatabaseProtector>(*factory);
  if (protector == nullptr) {
    return;
  }
  // A protector that was made in code may outlive the factory.
  const auto check = [weak = std::weak_ptr<const FactoryState>(factory)](const ProtectionRule& rule) {
    if (const std::shared_ptr<const FactoryState> state = weak.lock()) {
      const auto* sharding = find_in<TableSharding>(*state);
      protection::expect_targets(rule, *state->catalog.current(),
                                 sharding == nullptr ? std::span<const sharding::TableRule>{} : sharding->rules());
    }
  };
  attempt({}, problems, [&] { protector->check_rules_with(check); });
}

DatabaseProtector& SessionFactory::protector() const {
  auto* found = find_interceptor<DatabaseProtector>();
  if (found == nullptr) {
    throw UsageError("an offline factory runs no statements, so it has no protector");
  }
  return *found;
}

Metrics SessionFactory::metrics() const {
  const metering::Meters* meters = state_->events.meters();
  if (meters == nullptr) {
    throw UsageError(R"(metrics are off; switch them on with <setting name="metrics" value="true"/>)");
  }
  Metrics metrics = meters->read();
  state_->sources.for_each(
      [&](const detail::Source& source) { metrics.pools[source.info.name] = source.pool.metrics(); });
  return metrics;
}

}  // namespace sqlweave
