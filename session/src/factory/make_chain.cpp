#include <fmt/core.h>

#include <algorithm>
#include <sqlweave/interceptors/data_source_routing.hpp>
#include <sqlweave/interceptors/database_protector.hpp>
#include <sqlweave/interceptors/logical_interceptor.hpp>
#include <sqlweave/interceptors/sql_marking.hpp>
#include <sqlweave/interceptors/table_sharding.hpp>
#include <sqlweave/mapper/errors.hpp>

#include "interceptors/src/chain/plugin_registry.hpp"
#include "session/src/factory/recipe.hpp"

namespace sqlweave::detail {
namespace {

using Links = std::vector<NamedInterceptor>;

template <class T>
bool is(const NamedInterceptor& link) {
  return dynamic_cast<const T*>(link.interceptor.get()) != nullptr;
}

template <class T>
const T* find(const Links& links) {
  const auto found = std::find_if(links.begin(), links.end(), is<T>);
  return found == links.end() ? nullptr : static_cast<const T*>(found->interceptor.get());
}

std::shared_ptr<Interceptor> make_routing(const Configuration& configuration, const FactoryRecipe& recipe) {
  std::vector<RoutingRule> rules;
  rules.reserve(configuration.data_source_sets.size());
  for (const DataSourceSetOptions& set : configuration.data_source_sets) {
    rules.push_back(routing_rule_of(set));
  }
  return std::make_shared<DataSourceRouting>(rules, recipe.extensions, recipe.strategies);
}

PluginRegistry registry_for(const FactoryRecipe& recipe, const Configuration& configuration) {
  PluginRegistry registry;
  registry.add("SqlMarking", make_plugin<SqlMarking>);
  registry.add("DatabaseProtector", make_plugin<DatabaseProtector>);
  registry.add("DataSourceRouting", [&](const Properties& properties) {
    expect_properties(properties, {});
    return make_routing(configuration, recipe);
  });
  registry.add("TableSharding", [&](const Properties& properties) {
    return std::make_shared<TableSharding>(properties, recipe.calculators);
  });
  for (const auto& [name, make] : recipe.plugin_factories) {
    registry.add(name, make);
  }
  return registry;
}

void expect_room(const Links& links, Links::const_iterator place, const NamedInterceptor& link) {
  const auto repeats = [&](auto is_kind) { return is_kind(link) && std::any_of(links.begin(), links.end(), is_kind); };
  if (repeats(is<SqlMarking>) || repeats(is<DatabaseProtector>) || repeats(is<DataSourceRouting>) ||
      repeats(is<TableSharding>)) {
    throw ConfigError("it is declared twice");
  }
  if ((is<SqlMarking>(link) || is<DatabaseProtector>(link) || is<DataSourceRouting>(link) ||
       is<LogicalInterceptor>(link)) &&
      std::any_of(links.begin(), place, is<TableSharding>)) {
    throw ConfigError("declare it before TableSharding, which already talks to the database");
  }
}

class ChainMaker {
 public:
  ChainMaker(PluginRegistry registry, Links& links, Problems& problems)
      : registry_(std::move(registry)), links_(links), problems_(problems) {}

  void add(Links::const_iterator place, const FactoryRecipe::Plugin& plugin) {
    const PluginOptions& options = plugin.options;
    attempt(options.location, problems_, [&] {
      try {
        const NamedInterceptor link{
            options.name, plugin.instance ? plugin.instance : registry_.make(options.name, options.properties)};
        if (!link.interceptor) {
          throw ConfigError("its factory made nothing");
        }
        expect_room(links_, place, link);
        links_.insert(place, link);
      } catch (const std::exception& error) {
        throw ConfigError(fmt::format("plugin {}: {}", options.name, error.what()));
      }
    });
  }

 private:
  PluginRegistry registry_;
  Links& links_;
  Problems& problems_;
};

/// It goes ahead of the user's own, whose added conditions would hide that the statement's all dropped out.
void place_protector(ChainMaker& maker, Links& links) {
  const auto declared = std::find_if(links.begin(), links.end(), is<DatabaseProtector>);
  if (declared == links.end()) {
    maker.add(std::find_if_not(links.begin(), links.end(), is<SqlMarking>), {{.name = "DatabaseProtector"}});
    return;
  }
  const auto keeps_sql = [](const NamedInterceptor& link) {
    return is<SqlMarking>(link) || is<DataSourceRouting>(link);
  };
  std::rotate(std::find_if_not(links.begin(), declared, keeps_sql), declared, declared + 1);
}

/// A statement that a misspelt pattern was meant for would go to the environment's source.
void check_routes(const FactoryState& factory, const StatementCatalog& catalog, Problems& problems) {
  const std::span<const MappedStatement* const> statements = catalog.statements();
  bool some_unrouted = false;
  for (const MappedStatement* statement : statements) {
    attempt(statement->location, problems,
            [&] { some_unrouted = factory.routing->rule_for(*statement) == nullptr || some_unrouted; });
  }
  if (some_unrouted && factory.sources.environment() != nullptr) {
    attempt({}, problems, [&] { factory.routing->expect_patterns_to_match(statements); });
  }
}

}  // namespace

void make_chain(const FactoryRecipe& recipe, const Configuration& configuration, FactoryState& factory,
                Problems& problems) {
  Links& links = factory.chain;
  const auto sharding = [&] { return std::find_if(links.begin(), links.end(), is<TableSharding>); };
  ChainMaker maker(registry_for(recipe, configuration), links, problems);
  const std::size_t earlier_problems = problems.size();

  for (const PluginOptions& options : configuration.plugins) {
    maker.add(links.end(), {options});
  }
  const bool configured_sharding = sharding() != links.end();
  for (const FactoryRecipe::Plugin& plugin : recipe.plugins) {
    maker.add(configured_sharding ? sharding() : links.end(), plugin);
  }
  if (problems.size() != earlier_problems) {
    return;
  }

  place_protector(maker, links);
  // Without it, a set's statements would go to the environment's source.
  const auto& sets = configuration.data_source_sets;
  if (find<DataSourceRouting>(links) == nullptr &&
      std::any_of(sets.begin(), sets.end(), [](const DataSourceSetOptions& set) { return !set.namespaces.empty(); })) {
    maker.add(sharding(), {{.name = "DataSourceRouting"}});
  }

  for (const NamedInterceptor& link : links) {
    factory.interceptors.push_back(link.interceptor.get());
  }
  factory.marking = find<SqlMarking>(links);
  factory.routing = find<DataSourceRouting>(links);
  factory.shards_tables = sharding() != links.end();
  if (factory.routing != nullptr) {
    factory.catalog_checks.emplace_back(
        [&factory](const StatementCatalog& catalog, Problems& found) { check_routes(factory, catalog, found); });
  }
}

}  // namespace sqlweave::detail
