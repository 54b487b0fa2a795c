cmake_minimum_required(VERSION 3.25)
project(sqlweave VERSION 0.1.0 DESCRIPTION "Runs MyBatis mapper XML from C++, and shards tables live" LANGUAGES CXX)

option(SQLWEAVE_BUILD_CLI "Build the sqlweave command" ${PROJECT_IS_TOP_LEVEL})
option(SQLWEAVE_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(SQLWEAVE_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SQLWEAVE_WARNINGS_AS_ERRORS "Stop at any compiler warning" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(SqlweaveTargets)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(SOCI REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(tinyxml2 REQUIRED)

add_library(sqlweave)
add_library(sqlweave::sqlweave ALIAS sqlweave)
sqlweave_configure_target(sqlweave)
target_compile_features(sqlweave PUBLIC cxx_std_20)
# Modules reach each other's private headers by their path from the top, as in "mapper/src/text/strings.hpp".
target_include_directories(sqlweave PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(sqlweave
  PRIVATE Boost::headers fmt::fmt SOCI::SOCI spdlog::spdlog Threads::Threads tinyxml2::tinyxml2)

add_subdirectory(mapper)
add_subdirectory(xml)
add_subdirectory(interceptors)
add_subdirectory(session)

if(SQLWEAVE_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(SQLWEAVE_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(SQLWEAVE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
