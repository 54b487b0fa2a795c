#pragma once

#include <malloc.h>

#include <cstddef>
#include <cstdint>

// A sanitizer has a heap of its own, and then defines this.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace sqlweave::testing {

/// What the process has allocated and not freed.
[[nodiscard]] inline std::int64_t heap_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
  }
  const auto heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

}  // namespace sqlweave::testing
