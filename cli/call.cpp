#include "call.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "json.hpp"

namespace sqlweave::cli {
namespace {

constexpr std::size_t max_params_size = std::size_t{256} << 20U;

std::string read_all(std::FILE* file, std::string_view name) {
  std::string text;
  std::array<char, 16384> buffer;
  while (file != nullptr && std::feof(file) == 0 && std::ferror(file) == 0) {
    text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file));
    if (text.size() > max_params_size) {
      throw std::runtime_error(fmt::format("{} is larger than the limit of {} MiB", name, max_params_size >> 20U));
    }
  }
  if (file == nullptr || std::ferror(file) != 0) {
    throw std::system_error(errno, std::generic_category(), fmt::format("cannot read {}", name));
  }
  return text;
}

}  // namespace

std::vector<Argument> Call::arguments(bool through_chain) {
  std::vector<Argument> all{{"STATEMENT", "namespace.id, or the id alone if it is unique", &statement, true},
                            {"--params", "The parameter as JSON, or @FILE, or - for standard input", &params}};
  if (through_chain) {
    all.push_back({"--all-rows", "Allow an UPDATE or DELETE whose conditions all dropped out", &options.all_rows});
    all.push_back(
        {"--data-source", "The data source to use, instead of the one that routing chooses", &options.data_source});
  }
  return all;
}

Value Call::parameter() const {
  if (params == "-") {
    return parse_json(read_all(stdin, "standard input"));
  }
  if (params.starts_with('@')) {
    const std::string path = params.substr(1);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
    return parse_json(read_all(file.get(), path));
  }
  return parse_json(params);
}

}  // namespace sqlweave::cli
