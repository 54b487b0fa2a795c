#include <iostream>
#include <sqlweave/sqlweave.hpp>

namespace sw = sqlweave;

namespace {

struct Announcer final : sw::Interceptor {
  sw::Outcome intercept(sw::Invocation& call, sw::Next next) const override {
    std::cout << call.statement().id << " gives ";
    return next(call);
  }
};
SQLWEAVE_PLUGIN(Announcer, "Announcer")

}  // namespace

// plain_consumer [URL [PLUGIN_LIBRARY]]
int main(int count, char** arguments) try {
  sw::SessionFactoryBuilder builder;
  builder.url(count > 1 ? arguments[1] : "jdbc:sqlite::memory:").plugin("Announcer");
  builder.mapper_text(R"(<mapper namespace="sums"><select id="twice">SELECT 2 * #{n}</select></mapper>)");
  if (count > 2) {
    builder.plugin_library(arguments[2]);
  }
  std::cout << builder.build().open_session().select_one<int>("sums.twice", 21).value_or(0) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
