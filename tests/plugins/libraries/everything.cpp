#include <atomic>
#include <sqlweave/interceptors/analysis/query_editor.hpp>
#include <sqlweave/mapper/errors.hpp>
#include <sqlweave/session/plugin_set.hpp>

// One plugin of every kind.
namespace {

using namespace sqlweave;

class OnlyAbove final : public Interceptor {
 public:
  explicit OnlyAbove(const Properties& properties) : least_(std::stoi(properties.at("id"))) {}

  Outcome intercept(Invocation& call, Next next) const override {
    Sql& sql = call.bound_sql().parts.front();
    if (call.statement().kind != StatementKind::select) {
      throw Refusal("only-selects", "said the library");
    }
    analysis::QueryEditor editor(analysis::syntax_of(*sql.text));
    editor.add_condition(0, [this](SqlWriter& out) { out.append("id > ").parameter(least_); });
    analysis::apply(editor.finish(), sql);
    return next(call);
  }

 private:
  int least_;
};

class LastShard final : public ShardingSuffixCalculator {
 public:
  [[nodiscard]] std::optional<int> suffix(const ValueView& /*key*/, const Shards& shards) const override {
    return shards.count - 1;
  }
};

struct Tens final : IdGenerator {
  Value next() override { return last += 10; }

  std::atomic<int> last = 0;
};

void add_plugins(PluginSet& plugins, const Properties& properties) {
  expect_properties(properties, {"greeting"});
  const std::string greeting = properties.contains("greeting") ? properties.at("greeting") : "hello";
  plugins.functions["Util.greet"] = [greeting](std::span<const ValueView> names) {
    return greeting + " " + to_string(names.front());
  };
  plugins.type_handlers["Bracketed"] = {
      .to_database = [](const ValueView& value) { return "[" + to_string(value) + "]"; }};
  plugins.calculators["last"] = [](const Properties& /*settings*/, int /*count*/) {
    return std::make_shared<LastShard>();
  };
  plugins.id_generators["tens"] = std::make_shared<Tens>();
  plugins.strategies["last"] = [](const RoutingRule& rule) {
    return [last = rule.shards.size() - 1](const ValueView& /*key*/) { return last; };
  };
}

}  // namespace

SQLWEAVE_PLUGIN(OnlyAbove, "OnlyAbove")
SQLWEAVE_PLUGIN_SET(add_plugins)
