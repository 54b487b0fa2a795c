#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <list>
#include <sqlweave/mapper/sql_text.hpp>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace sqlweave::driver {

/// What one connection keeps for each text and suffix, dropping the least recently used.
/// An entry has one user at a time: a statement that is run again while its rows are being read gets a second entry.
template <class Entry>
class StatementCache {
  struct Node;
  using Position = typename std::list<Node>::iterator;

 public:
  /// The sole use of an entry. It must not outlive the cache.
  class Handle {
   public:
    Handle(Handle&& other) noexcept : cache_(std::exchange(other.cache_, nullptr)), node_(other.node_) {}
    Handle& operator=(Handle&&) = delete;
    ~Handle() {
      if (cache_ != nullptr) {
        node_->busy = false;
        if (!node_->kept) [[unlikely]] {
          cache_->nodes_.erase(node_);
        }
      }
    }

    Entry& operator*() const noexcept { return node_->entry; }
    Entry* operator->() const noexcept { return &node_->entry; }

    /// The entry goes when this handle does.
    void evict() noexcept { cache_->unlist(node_); }

   private:
    friend class StatementCache;
    Handle(StatementCache& cache, Position node) noexcept : cache_(&cache), node_(node) { node->busy = true; }

    StatementCache* cache_;
    Position node_;
  };

  explicit StatementCache(std::size_t capacity) : capacity_(capacity) {}

  /// On a miss the entry is made from `arguments`.
  template <class... Arguments>
  Handle acquire(const SqlText& text, std::string_view suffix, Arguments&&... arguments) {
    if (!nodes_.empty() && nodes_.front().serves(text, suffix)) {
      return {*this, nodes_.begin()};
    }
    const std::size_t key = text.hash() ^ std::hash<std::string_view>{}(suffix);
    for (auto [listed, end] = index_.equal_range(key); listed != end; ++listed) {
      if (listed->second->serves(text, suffix)) {
        nodes_.splice(nodes_.begin(), nodes_, listed->second);
        return {*this, listed->second};
      }
    }
    Handle handle = make_unkept(std::forward<Arguments>(arguments)...);
    keep(handle.node_, key, text, suffix);
    return handle;
  }

  /// An entry for a single use.
  template <class... Arguments>
  Handle make_unkept(Arguments&&... arguments) {
    // Making it may run other statements, so it joins the list only when it is whole.
    std::list<Node> made;
    made.emplace_back(std::in_place, std::forward<Arguments>(arguments)...);
    nodes_.splice(nodes_.begin(), made);
    return {*this, nodes_.begin()};
  }

  void clear() noexcept {
    for (auto node = nodes_.begin(); node != nodes_.end();) {
      node = drop(node);
    }
  }

 private:
  // A statement's weight is a rough count of the bytes that it takes once prepared.
  static constexpr std::size_t weight_of_character = 4;
  static constexpr std::size_t weight_of_parameter = 128;
  static constexpr std::size_t max_total_weight = std::size_t{16} << 20;
  static constexpr std::size_t max_weight = max_total_weight / 3;

  struct Node {
    template <class... Arguments>
    explicit Node(std::in_place_t /*tag*/, Arguments&&... arguments) : entry(std::forward<Arguments>(arguments)...) {}

    [[nodiscard]] bool serves(const SqlText& wanted, std::string_view wanted_suffix) const noexcept {
      const auto offsets = wanted.placeholders();
      return text_hash == wanted.hash() && !busy && text == wanted.text() && suffix == wanted_suffix &&
             std::equal(placeholders.begin(), placeholders.end(), offsets.begin(), offsets.end());
    }

    std::size_t text_hash = 0;
    bool busy = false;
    bool kept = false;
    std::string text;
    std::string suffix;
    std::vector<std::uint32_t> placeholders;
    std::size_t key = 0;
    std::size_t weight = 0;
    Entry entry;
  };

  void keep(Position node, std::size_t key, const SqlText& text, std::string_view suffix) {
    node->weight = ((text.text().size() + suffix.size()) * weight_of_character) +
                   (text.placeholders().size() * weight_of_parameter);
    if (node->weight > max_weight) {
      return;
    }
    node->text_hash = text.hash();
    node->text = text.text();
    node->suffix = suffix;
    node->placeholders.assign(text.placeholders().begin(), text.placeholders().end());
    node->key = key;
    index_.emplace(key, node);
    node->kept = true;
    weight_ += node->weight;
    for (auto oldest = nodes_.end(); index_.size() > capacity_ || weight_ > max_total_weight;) {
      --oldest;
      if (!oldest->busy) {
        oldest = drop(oldest);
      } else {
        unlist(oldest);
      }
    }
  }

  /// An entry that is in use stays until its handle goes. Returns the next position.
  Position drop(Position node) noexcept {
    unlist(node);
    return node->busy ? std::next(node) : nodes_.erase(node);
  }

  void unlist(Position node) noexcept {
    if (std::exchange(node->kept, false)) {
      auto listed = index_.equal_range(node->key).first;
      while (listed->second != node) {
        ++listed;
      }
      index_.erase(listed);
      weight_ -= node->weight;
    }
  }

  std::size_t capacity_;
  std::size_t weight_ = 0;
  std::list<Node> nodes_;  // The most recently used first.
  std::unordered_multimap<std::size_t, Position> index_;
};

}  // namespace sqlweave::driver
