#pragma once

#include <cstddef>
#include <string_view>

#include "mapper/src/dynamic/node.hpp"

namespace sqlweave::dynamic {

/// An `<if>`, `<when>` or `<otherwise>`.
struct Arm {
  Formula test;  ///< `<otherwise>` has no term.
  Body body;
  const Arm* next = nullptr;
  /// Arms are numbered in the order written; those up to `end` lie within this one.
  std::size_t number = 0;
  std::size_t end = 0;
};

/// A `<choose>`, or an `<if>` as a choice with one arm.
class Choice final : public Node {
 public:
  explicit Choice(const Arm* first) : arms_(first) {}

  void evaluate(Evaluation& call) const override;
  void assemble(Assembly& assembly, Sink& sink) const override;
  [[nodiscard]] bool could_be_condition() const override;

 private:
  const Arm* arms_;
};

class Bind final : public Node {
 public:
  Bind(std::string_view name, const Formula& value) : name_(name), value_(value) {}

  void evaluate(Evaluation& call) const override;
  void assemble(Assembly& /*assembly*/, Sink& /*sink*/) const override {}
  [[nodiscard]] bool could_be_condition() const override { return false; }

 private:
  std::string_view name_;
  Formula value_;
};

class ForEach final : public Node {
 public:
  struct Parts {
    Formula collection;
    bool nullable = false;
    std::string_view item;
    std::string_view index;
    Body open;
    Body separator;
    Body close;
    Body body;
  };

  explicit ForEach(const Parts& parts) : parts_(parts) {}

  void evaluate(Evaluation& call) const override;
  void assemble(Assembly& assembly, Sink& sink) const override;
  [[nodiscard]] bool could_be_condition() const override;

 private:
  Parts parts_;
};

/// A `<trim>`, or a `<where>` or `<set>` as the one that it stands for.
class Trim final : public Node {
 public:
  struct Parts {
    Body prefix;
    Body suffix;
    std::string_view prefix_overrides;
    std::string_view suffix_overrides;
    Body body;
  };

  explicit Trim(const Parts& parts) : parts_(parts) {}

  void evaluate(Evaluation& call) const override;
  void assemble(Assembly& assembly, Sink& sink) const override;
  [[nodiscard]] bool could_be_condition() const override;

 private:
  Parts parts_;
};

}  // namespace sqlweave::dynamic
