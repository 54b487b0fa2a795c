#include <sqlweave/interceptors/plugin.hpp>

// Uses sqlweave, and declares no plugin.
void check(const sqlweave::Properties& properties) { sqlweave::expect_properties(properties, {}); }
