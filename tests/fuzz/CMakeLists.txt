# Every build has the targets in fuzz_test. This is the program that runs them under libFuzzer, which Clang alone has.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# The parsers need no database, so most of the library is left out.
set(parser_sources
  mapper/src/*.cpp xml/src/*.cpp interceptors/src/analysis/*.cpp interceptors/src/sharding/plan/confinement.cpp
  interceptors/src/sharding/plan/key_condition.cpp interceptors/src/sharding/plan/obstacles.cpp
  interceptors/src/sharding/state/table_schema.cpp session/src/call/sql_facts.cpp session/src/driver/absent_backends.cpp
  session/src/driver/outline.cpp session/src/driver/placeholder_uses.cpp session/src/driver/url.cpp)
list(TRANSFORM parser_sources PREPEND "${PROJECT_SOURCE_DIR}/")
file(GLOB_RECURSE parser_sources CONFIGURE_DEPENDS ${parser_sources})
list(FILTER parser_sources EXCLUDE REGEX "/mapper/src/result/(assembler|column_planner|grouper|harvest|plan|result_reader|row_mapper)")
add_library(sqlweave_parsers STATIC EXCLUDE_FROM_ALL ${parser_sources})
target_compile_features(sqlweave_parsers PUBLIC cxx_std_20)
target_compile_definitions(sqlweave_parsers PUBLIC $<TARGET_PROPERTY:sqlweave,COMPILE_DEFINITIONS>)
target_include_directories(sqlweave_parsers PUBLIC $<TARGET_PROPERTY:sqlweave,INCLUDE_DIRECTORIES>)
target_compile_options(sqlweave_parsers PUBLIC -fsanitize=fuzzer-no-link)
target_link_libraries(sqlweave_parsers PUBLIC Boost::headers fmt::fmt tinyxml2::tinyxml2)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_test.cpp$")
add_executable(sqlweave_fuzzer EXCLUDE_FROM_ALL ${sources})
target_link_libraries(sqlweave_fuzzer PRIVATE sqlweave_parsers nlohmann_json::nlohmann_json)
# Dropping unused code also drops its calls to the rest of the library.
target_link_options(sqlweave_fuzzer PRIVATE -fsanitize=fuzzer LINKER:--gc-sections,-z,start-stop-gc)
set_source_files_properties(../../interceptors/src/sharding/plan/key_condition.cpp PROPERTIES COMPILE_OPTIONS -ffunction-sections)
