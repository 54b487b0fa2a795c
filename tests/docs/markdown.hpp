#pragma once

#include <string>
#include <vector>

namespace sqlweave::docs {

struct CodeBlock {
  std::string language;
  int first_line = 0;
  std::vector<std::string> lines;  ///< Without the indentation of their fence.
};

/// The fenced blocks of a Markdown file. Throws if it cannot be read.
[[nodiscard]] std::vector<CodeBlock> read_blocks(const std::string& path);

}  // namespace sqlweave::docs
