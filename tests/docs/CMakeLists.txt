# Each page of the manual becomes a program of its C++ examples: docs/table-sharding.md is docs_table_sharding_test.
add_library(sqlweave_markdown STATIC markdown.cpp)
add_executable(sqlweave_extract_examples extract_examples.cpp)
target_link_libraries(sqlweave_extract_examples PRIVATE sqlweave_markdown fmt::fmt)
add_library(sqlweave_example_support STATIC example.cpp shop.cpp)
target_link_libraries(sqlweave_example_support PUBLIC sqlweave_markdown sqlweave_test_support)
target_include_directories(sqlweave_markdown PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_options(sqlweave_markdown PUBLIC -O0)
foreach(target sqlweave_markdown sqlweave_extract_examples sqlweave_example_support)
  sqlweave_configure_target(${target})
endforeach()

add_custom_target(docs_tests)
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.md")
file(GLOB fixtures CONFIGURE_DEPENDS pages/*.hpp)
foreach(page IN LISTS pages ITEMS "${PROJECT_SOURCE_DIR}/README.md")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
  file(STRINGS "${page}" fences REGEX "^ *(```|~~~) *([cC] *$|[cC](pp|PP|xx|c|\\+\\+)|hpp)")
  if(NOT fences)
    continue()
  elseif(NOT fences MATCHES "^( *```cpp;?)+$")
    message(FATAL_ERROR "${page}: open each block of C++ with ```cpp, so that it is tested")
  endif()

  cmake_path(GET page STEM name)
  string(TOLOWER ${name} name)
  string(MAKE_C_IDENTIFIER ${name} name)
  set(fixture ${name})
  if(NOT "${CMAKE_CURRENT_SOURCE_DIR}/pages/${name}.hpp" IN_LIST fixtures)
    set(fixture default)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT "${folder}/page.cpp" "${folder}/declarations.inc"
    COMMAND sqlweave_extract_examples "${page}" tests/docs/pages/${fixture}.hpp "${folder}"
    DEPENDS sqlweave_extract_examples "${page}"
    VERBATIM)

  set(program docs_${name}_test)
  add_executable(${program} "${folder}/page.cpp")
  sqlweave_configure_target(${program})
  target_include_directories(${program} PRIVATE "${folder}")
  # An example stops short of using what it makes.
  target_compile_options(${program} PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable -Wno-unused-parameter
    -Wno-unused-result -Wno-shadow)
  target_link_libraries(${program} PRIVATE sqlweave_example_support)
  add_dependencies(docs_tests ${program})
  add_test(NAME ${program} COMMAND ${program})
  set_tests_properties(${program} PROPERTIES TIMEOUT 300
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endforeach()

if(SQLWEAVE_BUILD_CLI)
  add_dependencies(docs_tutorial_test sqlweave_cli)
endif()
