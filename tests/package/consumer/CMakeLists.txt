# Somebody else's project. It asks for no C++ standard, so that sqlweave must.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(SQLWEAVE_URL)
  include(FetchContent)
  FetchContent_Declare(sqlweave GIT_REPOSITORY "${SQLWEAVE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(sqlweave)
elseif(NOT TARGET sqlweave::sqlweave)
  find_package(sqlweave 0.1 REQUIRED COMPONENTS soci)
endif()

add_executable(plain_consumer plain.cpp)
target_link_libraries(plain_consumer PRIVATE sqlweave::sqlweave)

add_executable(typed_consumer EXCLUDE_FROM_ALL typed.cc)
target_link_libraries(typed_consumer PRIVATE sqlweave::soci)
sqlweave_add_mappers(typed_consumer mappers SCHEMA schema.sql NAMESPACE shop EMBED)
