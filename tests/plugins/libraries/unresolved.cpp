#include <sqlweave/session/plugin_set.hpp>

namespace sqlweave {
void function_of_another_version(PluginSet& plugins, const Properties& properties);
}

SQLWEAVE_PLUGIN_SET(sqlweave::function_of_another_version)
