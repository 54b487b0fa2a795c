#pragma once

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace wms {

/// Holds the SQLite files, and is deleted with them.
class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), path_);
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  /// The files are thrown away, so no commit need wait for the disk.
  [[nodiscard]] std::string url(const std::string& name) const {
    return "jdbc:sqlite:" + path_ + "/" + name + "?synchronous=OFF";
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "inventory-stream-XXXXXX";
};

}  // namespace wms
