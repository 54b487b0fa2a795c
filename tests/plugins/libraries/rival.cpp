#include <sqlweave/interceptors/plugin.hpp>

// Has a name that everything.cpp has too.
namespace {

struct Silent final : sqlweave::Interceptor {
  sqlweave::Outcome intercept(sqlweave::Invocation& /*call*/, sqlweave::Next /*next*/) const override { return {}; }
};

}  // namespace

SQLWEAVE_PLUGIN(Silent, "OnlyAbove")
