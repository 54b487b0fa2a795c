#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "mapper/src/expression/term.hpp"

namespace sqlweave::dynamic {

/// What follows for a test, whatever the call, from the database and from other tests being taken to hold or to fail.
class Assumptions {
 public:
  explicit Assumptions(std::string_view database_id) : database_id_(database_id) {}

  void add(const ognl::Term& test, bool holds);
  /// Nothing if it could go either way.
  [[nodiscard]] std::optional<bool> outcome(const ognl::Term& test) const;

 private:
  /// `a != b` is kept as the opposite of `a == b`.
  struct Fact {
    const ognl::Term* term;
    bool holds;
  };

  [[nodiscard]] std::optional<bool> from_operands(const ognl::Term& test) const;
  [[nodiscard]] std::optional<bool> from_facts(const ognl::Term& test) const;

  std::string_view database_id_;
  std::vector<Fact> facts_;
};

}  // namespace sqlweave::dynamic
