#include "mapper/src/dynamic/variants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "mapper/src/dynamic/form.hpp"
#include "mapper/src/dynamic/surroundings.hpp"

namespace sqlweave::dynamic {
namespace {

// Each variant costs time in proportion to the statement.
constexpr std::size_t max_arms_tried = 300;
constexpr std::size_t max_bytes_tried = std::size_t{4} << 20;

/// Takes the arms that lead to a target, and elsewhere all first arms or none.
class Route final : public Decisions {
 public:
  Route(const Arm* target, bool others) : target_(target), others_(others) {}

  std::size_t arms_skipped(const Arm* first) override {
    std::size_t skipped = 0;
    std::size_t tested = 0;
    for (const Arm* arm = first; arm != nullptr; arm = arm->next, ++skipped) {
      if (target_ != nullptr && arm->number <= target_->number && target_->number < arm->end) {
        return skipped;
      }
      tested += arm->test.term != nullptr ? 1U : 0U;
    }
    return others_ ? 0 : tested;
  }

  std::size_t turns() override { return 1; }
  Substituted substitution() override { return {"0"}; }

 private:
  const Arm* target_;
  bool others_;
};

/// The draft with stand-ins for its substitutions, unless one could be a name or other SQL.
std::optional<Draft> with_stand_ins(const Draft& skeleton, Dialect dialect) {
  const std::vector<Surroundings> surroundings = survey(skeleton, dialect);
  const auto knowable = [](const Surroundings& around) {
    return around.spot == Spot::string || around.spot == Spot::escape_string || around.spot == Spot::comment ||
           ((around.spot == Spot::value || around.spot == Spot::values) && !around.in_name);
  };
  if (!std::all_of(surroundings.begin(), surroundings.end(), knowable)) {
    return std::nullopt;
  }
  auto around = surroundings.begin();
  Draft draft = replace_untrusted(
      skeleton, [&](const Mark& /*mark*/) { return std::string((around++)->after_value ? "" : "0"); });
  std::erase_if(draft.marks, [](const Mark& mark) { return mark.type == Mark::Type::untrusted; });
  return draft;
}

BoundSql with_nulls(const Form& form, const Draft& draft) {
  std::vector<const ParameterSpec*> specs;
  for (const Mark& mark : draft.marks) {
    if (mark.type == Mark::Type::placeholder) {
      specs.resize(mark.value + 1);
      specs.back() = mark.spec;
    }
  }
  BoundSql sql{.conditions_dropped = form.conditions_dropped};
  for (const Form::Part& part : form.parts) {
    sql.parts.push_back({part.text});
    for (const std::uint32_t value : part.values) {
      sql.parts.back().parameters.push_back({.spec = specs[value]});
    }
  }
  return sql;
}

}  // namespace

void for_each_variant(const Script& script, FunctionRef<void(const std::string&, const Draft&)> visit) {
  std::size_t bytes = 0;
  const auto follow = [&](const std::string& description, const Arm* target, bool others) {
    if (bytes < max_bytes_tried) {
      Route route(target, others);
      const Draft draft = assemble(script.body, route);
      bytes += draft.text.size() + draft.marks.size() * sizeof(Mark);
      visit(description, draft);
    }
  };
  if (script.arms.empty()) {
    follow("", nullptr, true);
    return;
  }
  follow("with every optional part", nullptr, true);
  follow("with no optional part", nullptr, false);
  for (const Arm* arm : std::span(script.arms).first(std::min(script.arms.size(), max_arms_tried))) {
    // For an `<if>` the first repeats an earlier text; for an arm of a `<choose>` it is new.
    follow(fmt::format("with the part at line {} and every other", arm->test.origin.line), arm, true);
    follow(fmt::format("with only the optional part at line {}", arm->test.origin.line), arm, false);
  }
}

}  // namespace sqlweave::dynamic

namespace sqlweave {

std::vector<SqlVariant> sql_variants(const SqlSource& source) {
  const auto* compiled = dynamic_cast<const dynamic::CompiledScript*>(&source);
  if (compiled == nullptr) {
    return {};
  }
  const dynamic::Script& script = compiled->script();
  const Dialect dialect = script.environment->dialect;
  std::vector<SqlVariant> variants;
  std::set<std::string> seen;
  dynamic::for_each_variant(script, [&](const std::string& description, const dynamic::Draft& skeleton) {
    const std::optional<dynamic::Draft> draft = dynamic::with_stand_ins(skeleton, dialect);
    if (!draft || !seen.insert(draft->text).second) {
      return;
    }
    // Loading has reported a placeholder in quotes.
    const std::vector<dynamic::HiddenPlaceholder> hidden = dynamic::find_hidden_placeholders(*draft, dialect);
    if (std::all_of(hidden.begin(), hidden.end(), [](const auto& placeholder) { return placeholder.in_comment; })) {
      variants.push_back({description, dynamic::with_nulls(dynamic::finish(*draft, *script.environment), *draft),
                          !script.arms.empty() || draft->marks.size() != skeleton.marks.size()});
    }
  });
  return variants;
}

}  // namespace sqlweave
