#include "session/src/factory/live_catalog.hpp"

#include <thread>
#include <vector>

namespace sqlweave::detail {

SharedCatalog LiveCatalog::current() const {
  Stripe& stripe = stripes_[std::hash<std::thread::id>{}(std::this_thread::get_id()) % stripes_.size()];
  const std::lock_guard lock(stripe.mutex);
  return stripe.catalog;
}

void LiveCatalog::publish(const SharedCatalog& catalog) {
  struct alignas(Stripe) Owner {
    SharedCatalog catalog;
  };
  // All are made first, so that running out of memory leaves no thread with other statements than the rest.
  std::vector<SharedCatalog> handles;
  handles.reserve(stripes_.size());
  while (handles.size() < stripes_.size()) {
    handles.emplace_back(std::make_shared<Owner>(Owner{catalog}), catalog.get());
  }
  for (std::size_t index = 0; index < stripes_.size(); ++index) {
    const std::lock_guard lock(stripes_[index].mutex);
    stripes_[index].catalog.swap(handles[index]);
  }
  edition_.fetch_add(1, std::memory_order_release);
}

}  // namespace sqlweave::detail
