#pragma once

#include <string>
#include <vector>

#include "tests/support/temp_folder.hpp"

namespace sqlweave::testing {

struct CommandResult {
  int status = 0;
  std::string out;
  std::string err;
};

/// A folder in which the built command is run. SQLWEAVE_BIN says where that is, unless it is in build/bin.
class Workspace : public TempFolder {
 public:
  [[nodiscard]] CommandResult sqlweave(const std::vector<std::string>& arguments, const std::string& input = "");
};

}  // namespace sqlweave::testing
