#pragma once

#include <cstddef>
#include <memory>
#include <sqlweave/mapper/rows.hpp>
#include <string_view>

namespace sqlweave::driver {

/// A statement's `Columns`, kept for as long as its labels stay the same.
class ColumnCache {
 public:
  template <class Label>
  const Columns& update(std::size_t count, Label label) {
    bool same = columns_ && columns_->labels.size() == count && !crowded();
    for (std::size_t column = 0; same && column < count; ++column) {
      same = columns_->labels[column] == std::string_view(label(column));
    }
    if (!same) {
      auto columns = std::make_unique<Columns>();
      for (std::size_t column = 0; column < count; ++column) {
        columns->labels.emplace_back(label(column));
      }
      columns_ = std::move(columns);
    }
    return *columns_;
  }

  /// Both only after `update`. When it is crowded, the next `update` starts afresh.
  [[nodiscard]] bool crowded() const noexcept { return columns_->memo.size() >= max_plans; }
  [[nodiscard]] const Columns& get() const noexcept { return *columns_; }

 private:
  // Each reload of the mappers brings new result maps, whose plans would otherwise pile up.
  static constexpr std::size_t max_plans = 32;

  std::unique_ptr<const Columns> columns_;
};

}  // namespace sqlweave::driver
