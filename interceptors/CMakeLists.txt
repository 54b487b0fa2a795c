sqlweave_add_module(interceptors)

if(NOT SQLWEAVE_SHARED)
  set_property(SOURCE src/chain/plugin_library.cpp TARGET_DIRECTORY sqlweave PROPERTY COMPILE_DEFINITIONS SQLWEAVE_STATIC)
endif()
