#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "session/src/driver/column_cache.hpp"
#include "session/src/driver/mysql/link.hpp"

// Values as MySQL's text protocol spells them.
namespace sqlweave::driver::mysql {

/// What the spelling of dates and times depends on.
struct Calendar {
  bool utc = true;  ///< Whether that is the session's zone.
  bool zero_dates_are_null = false;
};

void append_literal(std::string& out, const Request& request, std::size_t index, MYSQL* handle, Calendar calendar);

enum class CellType : std::uint8_t { text, bytes, integer, real, decimal, local_moment, utc_moment, time, bits };

/// What a statement remembers of one of its results.
struct Shape {
  ColumnCache columns;
  std::vector<CellType> types;
};

class ResultRows : public Rows {
 public:
  ResultRows(Result result, Shape& shape, Calendar calendar);

  [[nodiscard]] const Columns& columns() const final { return shape_.columns.get(); }
  bool next() override;
  [[nodiscard]] ValueView cell(std::size_t column) final;
  [[nodiscard]] std::size_t size_hint() const override { return mysql_num_rows(result_.get()); }

 private:
  [[nodiscard]] ValueView moment(std::string_view text, bool utc) const;

  Result result_;
  Shape& shape_;
  Calendar calendar_;
  MYSQL_ROW row_ = nullptr;
  const unsigned long* lengths_ = nullptr;
};

}  // namespace sqlweave::driver::mysql
