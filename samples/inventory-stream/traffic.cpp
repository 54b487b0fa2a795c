#include "traffic.hpp"

#include <map>
#include <string>
#include <utility>

namespace wms {

Bin Traffic::bin(int warehouse, int product) {
  return {"WH-" + std::to_string(100 + warehouse), "BOLT-" + std::to_string(1 + product)};
}

std::vector<Movement> Traffic::history(int count) {
  std::vector<Movement> movements;
  std::map<std::pair<int, int>, int> stock;
  for (int made = 0; made < count; ++made) {
    const std::pair place{below(warehouses), below(products)};
    const int wanted = 1 + below(30);
    const int quantity = stock[place] >= wanted ? -wanted : 3 * wanted;
    stock[place] += quantity;
    const Bin at = bin(place.first, place.second);
    movements.push_back(
        {at.warehouse_no, at.sku, quantity < 0 ? Reason::pick : Reason::receive, quantity, next_moment()});
  }
  return movements;
}

void Traffic::work(const Inventory& inventory) {
  const int warehouse = below(warehouses);
  const Bin at = bin(warehouse, below(products));
  const int quantity = 1 + below(60);
  if (const int roll = below(10); roll < 4) {
    inventory.receive(at, quantity, next_moment());
  } else if (roll < 9) {
    inventory.pick(at, quantity, next_moment());
  } else {
    inventory.adjust(at, quantity, next_moment());
  }
}

sw::Timestamp Traffic::next_moment() { return clock_ += std::chrono::milliseconds{1 + below(20'000)}; }

int Traffic::below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

}  // namespace wms
