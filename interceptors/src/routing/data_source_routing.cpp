#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <sqlweave/interceptors/data_source_routing.hpp>
#include <sqlweave/interceptors/log.hpp>
#include <sqlweave/mapper/errors.hpp>
#include <sqlweave/mapper/function_ref.hpp>

#include "interceptors/src/routing/strategy.hpp"
#include "mapper/src/expression/expression.hpp"
#include "mapper/src/text/strings.hpp"

namespace sqlweave {
namespace {

/// A pattern may match the namespace or the whole id, so `orders.*` covers `orders` and `orders.archive`.
bool matches(const std::string& pattern, const MappedStatement& statement) {
  return fnmatch(pattern.c_str(), statement.mapper_namespace.c_str(), 0) == 0 ||
         fnmatch(pattern.c_str(), statement.id.c_str(), 0) == 0;
}

bool binds_any(const BoundSql& sql, FunctionRef<bool(std::string_view property)> wanted) {
  return std::any_of(sql.parts.begin(), sql.parts.end(), [&](const Sql& part) {
    return std::any_of(part.parameters.begin(), part.parameters.end(), [&](const ParameterMapping& mapping) {
      return mapping.spec != nullptr && wanted(mapping.property());
    });
  });
}

}  // namespace

class DataSourceRouting::Route {
 public:
  Route(const RoutingRule& rule, const Extensions& extensions)
      : rule_(rule), key_(rule.key, extensions), strategy_(routing::make_strategy(rule)) {}

  [[nodiscard]] const RoutingRule& rule() const noexcept { return rule_; }

  [[nodiscard]] bool covers(const MappedStatement& statement) const {
    return std::any_of(rule_.namespaces.begin(), rule_.namespaces.end(),
                       [&](const std::string& pattern) { return matches(pattern, statement); });
  }

  [[nodiscard]] bool has_key(const BoundSql& sql, const ValueView& parameter) const {
    try {
      return parameter.is_compound() ? !key_.evaluate(parameter).is_null() : binds_key(sql);
    } catch (const MappingError&) {
      return false;
    }
  }

  [[nodiscard]] const std::string& data_source(Invocation& call) const {
    std::optional<std::size_t> shard;
    for (const ValueView& parameter : call.parameters()) {
      add_parameter(call, parameter, shard);
    }
    if (!shard) {
      refuse_missing_key("is an empty list");
    }
    return rule_.shards[*shard].data_source;
  }

 private:
  void add_parameter(Invocation& call, const ValueView& parameter, std::optional<std::size_t>& shard) const {
    if (parameter.kind() == Kind::list && parameter.size() > 0 && parameter.at(0).is_compound()) {
      parameter.for_each([&](ValueView /*index*/, ValueView item) { add_key(call, key_of(item).view(), shard); });
      return;
    }
    if (!parameter.is_compound() && !scalar_is_key(call.bound_sql())) {
      refuse_missing_key("is not what the statement calls its parameter");
    }
    add_key(call, key_of(parameter).view(), shard);
  }

  /// A lone scalar answers to any name, so an order's id would pass for a user's unless the statement is asked.
  [[nodiscard]] bool scalar_is_key(const BoundSql& sql) const {
    return binds_key(sql) || !binds_any(sql, [](std::string_view /*property*/) { return true; }) ||
           key_mentions("_parameter");
  }

  [[nodiscard]] bool binds_key(const BoundSql& sql) const {
    return binds_any(sql, [this](std::string_view property) { return key_mentions(property); });
  }

  [[nodiscard]] bool key_mentions(std::string_view name) const {
    const std::string_view key = rule_.key;
    for (std::size_t at = key.find(name); at != std::string_view::npos; at = key.find(name, at + 1)) {
      const std::size_t end = at + name.size();
      if ((at == 0 || (!text::is_word_char(key[at - 1]) && key[at - 1] != '.')) &&
          (end == key.size() || !text::is_word_char(key[end]))) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] Value key_of(const ValueView& parameter) const {
    try {
      return key_.evaluate(parameter);
    } catch (const MappingError& error) {
      refuse_missing_key(fmt::format("cannot be read ({})", error.what()));
    }
  }

  void add_key(Invocation& call, const ValueView& key, std::optional<std::size_t>& shard) const {
    if (key.kind() == Kind::list) {
      key.for_each([&](ValueView /*index*/, ValueView item) { add_key(call, item, shard); });
      return;
    }
    if (key.is_null() || key.is_compound()) {
      refuse_missing_key(fmt::format("is {}", describe(key.kind())));
    }
    // It is what a struct's unset field holds, and mappers leave out the condition on it.
    if (key.kind() == Kind::text && text::trim(key.chars()).empty()) {
      refuse_missing_key("is blank");
    }
    const std::optional<std::size_t> found = strategy_(key);
    if (!found) {
      throw Refusal("no-route", fmt::format("no shard of {} takes this value of '{}'", rule_.set, rule_.key));
    }
    const std::string& name = rule_.shards[*found].data_source;
    if (shard && *shard != *found) {
      throw Refusal("several-sources", fmt::format("its keys lie in both {} and {}; make a call for each",
                                                   rule_.shards[*shard].data_source, name));
    }
    if (!shard) {
      report(call, key, name);
    }
    shard = found;
  }

  void report(Invocation& call, const ValueView& key, const std::string& name) const {
    if (call.explaining()) {
      call.note(fmt::format("{} = {} selects {} by {}", rule_.key, to_string(key), name, rule_.strategy));
    } else if (const Log& log = call.log(); log.enabled(LogLevel::debug)) {
      log.write(LogLevel::debug,
                fmt::format("{}: {} = {} routes to {}", call.statement().id, rule_.key, log.show(key), name));
    }
  }

  [[noreturn]] void refuse_missing_key(std::string_view reason) const {
    throw Refusal("no-routing-key", fmt::format("{} is routed by '{}', which {}; pass that key, or name a data_source",
                                                rule_.set, rule_.key, reason));
  }

  RoutingRule rule_;
  Expression key_;
  routing::Strategy strategy_;
};

DataSourceRouting::DataSourceRouting(const std::vector<RoutingRule>& rules, const Extensions& extensions) {
  for (const RoutingRule& rule : rules) {
    try {
      if (rule.namespaces.empty()) {
        continue;
      }
      if (text::trim(rule.key).empty()) {
        throw ConfigError("it has namespaces to route, so it needs a key");
      }
      routes_.push_back(std::make_unique<const Route>(rule, extensions));
    } catch (Error& error) {
      error.add_context("data source set " + rule.set);
      throw;
    }
  }
}

DataSourceRouting::~DataSourceRouting() = default;

Outcome DataSourceRouting::intercept(Invocation& call, Next next) const {
  if (call.options().data_source.empty()) {
    if (const Route* route = route_for(call.statement())) {
      call.choose_data_source(route->data_source(call));
    }
  }
  return next(call);
}

const RoutingRule* DataSourceRouting::rule_for(const MappedStatement& statement) const {
  const Route* route = route_for(statement);
  return route == nullptr ? nullptr : &route->rule();
}

bool DataSourceRouting::has_key(const MappedStatement& statement, const BoundSql& sql,
                                const ValueView& parameter) const {
  const Route* route = route_for(statement);
  return route != nullptr && route->has_key(sql, parameter);
}

void DataSourceRouting::expect_patterns_to_match(std::span<const MappedStatement* const> statements) const {
  for (const auto& route : routes_) {
    for (const std::string& pattern : route->rule().namespaces) {
      if (std::none_of(statements.begin(), statements.end(),
                       [&](const MappedStatement* statement) { return matches(pattern, *statement); })) {
        throw ConfigError(
            fmt::format("data source set {}: '{}' in its namespaces covers no statement; correct or remove it",
                        route->rule().set, pattern));
      }
    }
  }
}

const DataSourceRouting::Route* DataSourceRouting::route_for(const MappedStatement& statement) const {
  return statement.memo.get(route_key_, [&] {
    const Route* found = nullptr;
    for (const auto& route : routes_) {
      if (!route->covers(statement)) {
        continue;
      }
      if (found != nullptr) {
        throw ConfigError(fmt::format("the namespaces of both {} and {} cover {}", found->rule().set, route->rule().set,
                                      statement.id));
      }
      found = route.get();
    }
    return found;
  });
}

}  // namespace sqlweave
