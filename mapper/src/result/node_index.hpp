#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace sqlweave::result {

struct Node;

/// Finds a node by its key, which it borrows. A large join makes a million entries, and `std::unordered_map` spends
/// more on allocating and chasing them than all the rest of the mapping takes.
class NodeIndex {
 public:
  [[nodiscard]] Node* find(std::string_view key) const {
    return entries_.empty() ? nullptr : entries_[place_of(hash_of(key), key)].node;
  }

  /// `key` must be new.
  void add(std::string_view key, Node* node) {
    if (2 * ++size_ > entries_.size()) {
      grow();
    }
    const std::size_t hash = hash_of(key);
    entries_[place_of(hash, key)] = {hash, key, node};
  }

  void clear() noexcept {
    entries_.clear();
    size_ = 0;
  }

 private:
  struct Entry {
    std::size_t hash = 0;
    std::string_view key;
    Node* node = nullptr;
  };

  static std::size_t hash_of(std::string_view key) { return std::hash<std::string_view>{}(key); }

  /// The key's entry, or the free one that it would take.
  [[nodiscard]] std::size_t place_of(std::size_t hash, std::string_view key) const {
    const std::size_t mask = entries_.size() - 1;
    std::size_t place = hash & mask;
    while (entries_[place].node != nullptr && (entries_[place].hash != hash || entries_[place].key != key)) {
      place = (place + 1) & mask;
    }
    return place;
  }

  void grow() {
    constexpr std::size_t first_size = 32;
    if (entries_.empty()) {
      entries_.resize(first_size);
      return;
    }
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
      if (entry.node != nullptr) {
        entries_[place_of(entry.hash, entry.key)] = entry;
      }
    }
  }

  std::vector<Entry> entries_;  // A power of two, at most half full.
  std::size_t size_ = 0;
};

}  // namespace sqlweave::result
