#include "tests/docs/shop.hpp"

// The page's own.
#include "declarations.inc"

struct Surroundings : docs::Shop {
  void call_functions() const { docs::expect(TicketNumbers(factory).next().as<std::string>().starts_with("T-")); }
};
