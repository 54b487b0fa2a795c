#pragma once

#include <sqlweave/interceptors/call_options.hpp>
#include <sqlweave/mapper/value.hpp>
#include <string>
#include <vector>

#include "command.hpp"

namespace sqlweave::cli {

/// The arguments with which `render`, `explain` and `run` name a call.
struct Call {
  std::string statement;
  std::string params = "null";
  CallOptions options;

  /// `STATEMENT` and `--params`, and with `through_chain` the options that interceptors look at. They point here.
  [[nodiscard]] std::vector<Argument> arguments(bool through_chain);

  /// Reads the JSON from the argument, from `@file`, or from standard input for `-`.
  [[nodiscard]] Value parameter() const;
};

}  // namespace sqlweave::cli
