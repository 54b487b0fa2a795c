find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sqlweave_cli ${sources})
sqlweave_configure_target(sqlweave_cli)
set_target_properties(sqlweave_cli PROPERTIES OUTPUT_NAME sqlweave)
target_link_libraries(sqlweave_cli PRIVATE sqlweave::sqlweave CLI11::CLI11 fmt::fmt spdlog::spdlog
  nlohmann_json::nlohmann_json)
# main.cpp only reads the arguments, and optimising CLI11 would triple its compile time.
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS "SQLWEAVE_VERSION=\"${PROJECT_VERSION}\""
  COMPILE_OPTIONS -O0)
