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

  /// All that the command writes when a terminal is its stdout and stderr. It must be less than a terminal buffers.
  [[nodiscard]] std::string on_terminal(const std::vector<std::string>& arguments,
                                        std::vector<std::string> environment);

 private:
  /// Returns the exit status.
  int spawn(const std::vector<std::string>& arguments, const std::string& input, const std::string& out,
            const std::string& err, char** environment);
};

}  // namespace sqlweave::testing
