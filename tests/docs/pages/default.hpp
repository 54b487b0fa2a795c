#include "tests/docs/item.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Shop {
  Item bolt{.sku = "BOLT-10"};
};
