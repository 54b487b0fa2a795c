#include "tests/cli/workspace.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <system_error>

namespace sqlweave::testing {

namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

CommandResult Workspace::sqlweave(const std::vector<std::string>& arguments, const std::string& input) {
  const auto out = write("stdout", "");
  const auto err = write("stderr", "");
  const int status = spawn(arguments, input, out, err, environ);
  return {status, read_file(out), read_file(err)};
}

std::string Workspace::on_terminal(const std::vector<std::string>& arguments, std::vector<std::string> environment) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) {
    throw std::system_error(errno, std::generic_category(), "a terminal");
  }
  const std::string device = ptsname(terminal);
  spawn(arguments, "", device, device, pointers_to(environment).data());
  std::string shown;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(terminal, buffer.data(), buffer.size())) > 0;) {
    shown.append(buffer.data(), static_cast<std::size_t>(size));
  }
  close(terminal);
  return shown;
}

int Workspace::spawn(const std::vector<std::string>& arguments, const std::string& input, const std::string& out,
                     const std::string& err, char** environment) {
  const char* folder = std::getenv("SQLWEAVE_BIN");
  std::vector<std::string> words{std::filesystem::absolute(folder == nullptr ? "build/bin" : folder) / "sqlweave"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv = pointers_to(words);

  const auto in = write("stdin", input);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_NOCTTY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_NOCTTY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, path().c_str());
  pid_t child = 0;
  const int error = posix_spawn(&child, argv.front(), &actions, nullptr, argv.data(), environment);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), words.front());
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace sqlweave::testing
