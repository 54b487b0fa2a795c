#include "tests/docs/markdown.hpp"

#include <algorithm>
#include <fstream>
#include <stdexcept>

namespace sqlweave::docs {

std::vector<CodeBlock> read_blocks(const std::string& path) {
  std::ifstream file(path);
  if (!file) {
    throw std::runtime_error("cannot read " + path);
  }
  std::vector<CodeBlock> blocks;
  bool inside = false;
  std::size_t indent = 0;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    line.erase(line.find_last_not_of(" \r") + 1);
    const std::size_t start = std::min(line.find_first_not_of(' '), line.size());
    if (line.compare(start, 3, "```") == 0) {
      inside = !inside;
      indent = start;
      if (inside) {
        blocks.push_back({.language = line.substr(start + 3), .first_line = number + 1});
      }
    } else if (inside) {
      blocks.back().lines.push_back(line.substr(std::min(indent, start)));
    }
  }
  return blocks;
}

}  // namespace sqlweave::docs
