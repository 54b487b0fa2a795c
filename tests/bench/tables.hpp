#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sqlweave::bench {

/// One benchmark's figures as the manual shows them. Rows that have the same heading make one table.
class Tables {
 public:
  using Cells = std::vector<std::string>;

  void add(Cells heading, Cells row);

  /// Replaces what stands between the lines `<!-- bench NAME -->` and `<!-- end -->`. False if `page` lacks them.
  bool write_into(std::string& page, std::string_view name) const;

 private:
  struct Table {
    Cells heading;
    std::vector<Cells> rows;
  };

  std::vector<Table> tables_;
};

}  // namespace sqlweave::bench
