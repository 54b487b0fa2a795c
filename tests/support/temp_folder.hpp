#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sqlweave::testing {

/// A new, empty folder that is deleted with this object.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  /// Writes the bytes as they are, making folders as needed, and returns the file's path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content);

 private:
  std::filesystem::path path_;
};

[[nodiscard]] std::string read_file(const std::filesystem::path& path);

}  // namespace sqlweave::testing
