set(differential "${PROJECT_SOURCE_DIR}/tests/sharding/differential")
target_sources(plugins_tenant_test PRIVATE
  ${differential}/comparison.cpp ${differential}/generator.cpp ${differential}/grammar.cpp ${differential}/model.cpp)
target_link_libraries(plugins_tenant_test PRIVATE tenant-filter-code)
target_link_libraries(sqlweave_bench PRIVATE tenant-filter-code)

if(NOT SQLWEAVE_SHARED)
  # A static library loads no others, which package_fetched_test checks.
  set_property(SOURCE library_test.cpp TARGET_DIRECTORY plugins_test PROPERTY HEADER_FILE_ONLY ON)
  return()
endif()

target_sources(plugins_test PRIVATE ../cli/workspace.cpp)
file(GLOB sources CONFIGURE_DEPENDS libraries/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_library(test_plugin_${name} MODULE ${source})
  sqlweave_configure_target(test_plugin_${name})
  # As many projects build theirs.
  set_target_properties(test_plugin_${name} PROPERTIES
    OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(test_plugin_${name} PRIVATE sqlweave::sqlweave)
  add_dependencies(plugins_test test_plugin_${name})
endforeach()
add_dependencies(plugins_test sqlweave_cli)
set_property(SOURCE library_test.cpp TARGET_DIRECTORY plugins_test
  PROPERTY COMPILE_DEFINITIONS PLUGIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
