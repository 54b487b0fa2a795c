#pragma once

#include <initializer_list>
#include <iostream>
#include <memory>
#include <source_location>
#include <sqlweave/sqlweave.hpp>
#include <string>
#include <string_view>

namespace sw = sqlweave;

namespace sqlweave::docs {

/// What every page's `Surroundings` start from: an empty folder, which is the working one while this object lives.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  /// A page's `Surroundings` hide these two. The first is called after each example that is made of statements.
  static void check() {}
  static void call_functions() {}

  /// Returns `name`.
  std::string write(const std::string& name, std::string_view text) const;

  /// What has gone to `std::cout` since the last call.
  [[nodiscard]] std::string printed() const;

 private:
  struct Visit;
  std::unique_ptr<Visit> visit_;
};

/// Runs statements on an SQLite file, which is made if need be.
void run_sql(const std::string& file, const std::string& sql);

/// The page's first code block that holds `part`.
[[nodiscard]] std::string block_with(std::string_view part);

/// Runs the page's first block that holds `part` in a shell.
void run_commands(std::string_view part);

/// Runs the `$` lines of the page's first block that holds `part`. They must print its other lines.
void replay(std::string_view part);

void expect(bool holds, std::source_location place = std::source_location::current());

// The rest is for the program that is made of a page.

void reached(int line);

template <class Example>
void run(int line) {
  reached(line);
  Example example;
  example.run();
  example.check();
}

/// Returns the exit status, which is 1 if `work` throws or leaves one of the functions at `lines` uncalled.
int check_page(const char* page, std::initializer_list<int> lines, FunctionRef<void()> work);

}  // namespace sqlweave::docs

namespace docs = sqlweave::docs;
