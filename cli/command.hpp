#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace sqlweave::cli {

enum class Format : std::uint8_t { text, json, csv };

/// The options that every command takes.
struct CommonOptions {
  std::string config;
  std::vector<std::string> mappers;
  std::string url;
  std::vector<std::string> settings;  ///< `NAME=VALUE`
  std::vector<std::string> defines;   ///< `NAME=VALUE`
  std::string database_id;
  Format format = Format::text;
};

/// A command's own argument: `--name` is an option, or a flag if it is a `bool`, and `NAME` is positional.
struct Argument {
  std::string name;
  std::string help;
  std::variant<bool*, std::int64_t*, std::string*, std::vector<std::string>*> target;  ///< `Command::run` owns it.
  bool required = false;
};

/// Describes a command in plain terms, so that only main.cpp pays for compiling CLI11.
struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Argument> arguments;
  bool offers_csv = false;
  /// Returns the exit status. An exception's message goes to stderr, and the status is then 1.
  std::function<int(const CommonOptions& options)> run;
  std::vector<Command> subcommands;
};

/// The command line itself is wrong. The exit status is 2.
class WrongUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The commands, which main.cpp lists.
[[nodiscard]] Command render_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command generate_command();
[[nodiscard]] Command shard_command();

}  // namespace sqlweave::cli
