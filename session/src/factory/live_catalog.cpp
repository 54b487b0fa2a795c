#include "session/src/factory/live_catalog.hpp"

namespace sqlweave::detail {

SharedCatalog LiveCatalog::current() const {
  Stripe& stripe = stripes_.here();
  const std::lock_guard lock(stripe.mutex);
  return stripe.catalog;
}

void LiveCatalog::publish(const SharedCatalog& catalog) {
  // All are made first, so that running out of memory leaves no thread with other statements than the rest.
  PerCore<SharedCatalog> handles;
  for (SharedCatalog& handle : handles) {
    handle = with_own_count(catalog);
  }
  SharedCatalog* handle = handles.begin();
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe.mutex);
    stripe.catalog.swap(*handle++);
  }
  edition_.fetch_add(1, std::memory_order_release);
}

}  // namespace sqlweave::detail
