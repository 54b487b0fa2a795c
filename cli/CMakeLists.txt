# A project that never runs the command need not have its dependencies.
if(SQLWEAVE_BUILD_CLI)
  set(need REQUIRED)
else()
  set(need QUIET)
endif()
find_package(CLI11 ${need})
find_package(nlohmann_json ${need})
if(NOT CLI11_FOUND OR NOT nlohmann_json_FOUND)
  message(STATUS "There is no sqlweave::cli, which sqlweave_add_mappers runs: it needs CLI11 and nlohmann_json")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sqlweave_cli ${sources})
add_executable(sqlweave::cli ALIAS sqlweave_cli)
sqlweave_configure_target(sqlweave_cli)
set_target_properties(sqlweave_cli PROPERTIES OUTPUT_NAME sqlweave EXCLUDE_FROM_ALL $<NOT:$<BOOL:${SQLWEAVE_BUILD_CLI}>>)
target_link_libraries(sqlweave_cli PRIVATE sqlweave::sqlweave CLI11::CLI11 fmt::fmt spdlog::spdlog
  nlohmann_json::nlohmann_json)
# main.cpp only reads the arguments, and optimising CLI11 would triple its compile time.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "SQLWEAVE_VERSION=\"${PROJECT_VERSION}\""
  COMPILE_OPTIONS -O0)
