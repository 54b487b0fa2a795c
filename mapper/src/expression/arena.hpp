#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace sqlweave {

/// Holds the many small parts of one compiled statement side by side, so that loading seldom allocates.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (const Cleanup* cleanup = cleanups_; cleanup != nullptr; cleanup = cleanup->next) {
      cleanup->destroy(cleanup->object);
    }
  }

  template <class T, class... Arguments>
  T& make(Arguments&&... arguments) {
    T* object = new (memory_.allocate(sizeof(T), alignof(T))) T{std::forward<Arguments>(arguments)...};
    if constexpr (!std::is_trivially_destructible_v<T>) {
      cleanups_ = &make<Cleanup>(object, [](void* target) { static_cast<T*>(target)->~T(); }, cleanups_);
    }
    return *object;
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  std::span<const T> copy(std::span<const T> items) {
    if (items.empty()) {
      return {};
    }
    T* first = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), first);
    return {first, items.size()};
  }

  std::string_view copy(std::string_view text) { return {copy<char>(text).data(), text.size()}; }

 private:
  struct Cleanup {
    void* object;
    void (*destroy)(void*);
    const Cleanup* next;
  };

  std::pmr::monotonic_buffer_resource memory_{960};
  const Cleanup* cleanups_ = nullptr;
};

}  // namespace sqlweave
