#include "tests/docs/item.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Shop {
  static sw::Value to_upper_case(const sw::ValueView& /*text*/) { return "UPPER"; }
};
