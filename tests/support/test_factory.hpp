#pragma once

#include <sqlweave/sqlweave.hpp>
#include <string>
#include <string_view>

#include "tests/support/test_database.hpp"

namespace sqlweave::testing {

/// The statements, result maps and fragments inside a `<mapper>`, on the same line as its tag.
[[nodiscard]] inline std::string mapper_xml(std::string_view contents, std::string_view name_space = "test") {
  return "<mapper namespace=\"" + std::string(name_space) + "\">" + std::string(contents) + "</mapper>";
}

/// A logger that drops everything, for tests that expect errors.
[[nodiscard]] std::shared_ptr<spdlog::logger> silent_logger();

/// A builder on this database, with the dialect's name as its database id, a silent logger, and `contents` as the file
/// `test.xml` of the namespace `test`: `builder_for(database, R"(<select id="one">SELECT 1</select>)").build()`.
[[nodiscard]] SessionFactoryBuilder builder_for(const TestDatabase& database, std::string_view contents = {});

/// Keeps what a factory logs. Give `logger()` to its builder.
class CapturedLog {
 public:
  explicit CapturedLog(LogLevel level = LogLevel::debug);

  [[nodiscard]] const std::shared_ptr<spdlog::logger>& logger() const noexcept { return logger_; }
  /// A `level: message` line for each entry.
  [[nodiscard]] const std::string& text() const noexcept { return *text_; }

 private:
  std::shared_ptr<std::string> text_;
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace sqlweave::testing
