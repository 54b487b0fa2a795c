#pragma once

#include "tests/docs/shop.hpp"

/// For the pages that do not declare their own.
struct Item {
  std::int64_t id{};
  std::string sku;
  sw::Decimal price;
};
SQLWEAVE_FIELDS(Item, id, sku, price)
