# Builds by itself against an installed sqlweave, or as a part of sqlweave's own build.
cmake_minimum_required(VERSION 3.25)
project(tenant-filter LANGUAGES CXX)

if(NOT TARGET sqlweave::sqlweave)
  find_package(sqlweave 0.1 REQUIRED)
endif()

# For unit tests, and for a program that would rather link the filter than load it.
add_library(tenant-filter-code OBJECT rewrite.cpp tenant_filter.cpp)
set_target_properties(tenant-filter-code PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(tenant-filter-code PUBLIC sqlweave::sqlweave)

get_target_property(kind sqlweave::sqlweave TYPE)
if(kind STREQUAL SHARED_LIBRARY)
  add_library(tenant-filter MODULE plugin.cpp)
  target_link_libraries(tenant-filter PRIVATE tenant-filter-code)
endif()
