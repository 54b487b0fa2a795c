#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "factory.hpp"
#include "json.hpp"
#include "terminal.hpp"

namespace sqlweave::cli {
namespace {

CommonOptions with_paths(CommonOptions options, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (!is_configuration_file(path)) {
      options.mappers.push_back(path);
    } else if (options.config.empty()) {
      options.config = path;
    } else {
      throw WrongUsage("check takes one configuration at a time");
    }
  }
  if (options.config.empty() && options.mappers.empty()) {
    throw WrongUsage("name the mapper files, folders or configuration to check");
  }
  return options;
}

std::string_view name_of(Severity severity) {
  return severity >= Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

std::size_t count(const Problems& problems, std::string_view severity) {
  const auto matches = [&](const Problem& problem) { return name_of(problem.severity) == severity; };
  return static_cast<std::size_t>(std::count_if(problems.begin(), problems.end(), matches));
}

void print_json(const Problems& problems) {
  Value::List listed;
  for (const Problem& problem : problems) {
    const Location& at = problem.location;
    listed.push_back({{"file", at.file ? Value(*at.file) : Value()},
                      {"line", at.file ? Value(at.line) : Value()},
                      {"severity", std::string(name_of(problem.severity))},
                      {"message", problem.message}});
  }
  fmt::print("{}\n", to_json({{"problems", Value::list(std::move(listed))}}));
}

void print_text(const Problems& problems) {
  for (const Problem& problem : problems) {
    const std::string place = harmless(problem.location.to_string());
    const Style style = problem.severity >= Severity::error     ? Style::red
                        : problem.severity == Severity::warning ? Style::yellow
                                                                : Style::faint;
    fmt::print("{}: {}: {}\n", styled(place.empty() ? "sqlweave" : place, Style::bold),
               styled(name_of(problem.severity), style), harmless(problem.message));
  }
}

int check(const CommonOptions& options) {
  const Problems problems = make_builder(options).check();
  if (options.format == Format::json) {
    print_json(problems);
  } else {
    print_text(problems);
  }
  std::fflush(stdout);
  const std::size_t errors = count(problems, "error");
  fmt::print(stderr, "{}, {}, {}\n", counted(errors, "error"), counted(count(problems, "warning"), "warning"),
             counted(count(problems, "note"), "note"));
  return errors == 0 ? 0 : 1;
}

}  // namespace

Command check_command() {
  const auto paths = std::make_shared<std::vector<std::string>>();
  return {.name = "check",
          .summary = "Report every problem in mapper files; with a database, also prepare each statement",
          .examples = {"sqlweave check src/main/resources/mapper", "sqlweave check mybatis-config.xml",
                       "sqlweave check mappers --url jdbc:postgresql://localhost/shop"},
          .arguments = {{"PATH", "Mapper files, folders, globs, or a configuration", paths.get()}},
          .run = [paths](const CommonOptions& options) { return check(with_paths(options, *paths)); }};
}

}  // namespace sqlweave::cli
