#include <cstdlib>
#include <sqlweave/version.hpp>

#undef SQLWEAVE_VERSION_MAJOR
#define SQLWEAVE_VERSION_MAJOR 99

#include <sqlweave/session/plugin_set.hpp>

namespace {

void never_called(sqlweave::PluginSet& /*plugins*/, const sqlweave::Properties& /*properties*/) { std::abort(); }

}  // namespace

SQLWEAVE_PLUGIN_SET(never_called)
