file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sqlweave_scale ${sources})
sqlweave_configure_target(sqlweave_scale)
# It uses the tests' helpers, but not their lack of optimisation.
target_link_libraries(sqlweave_scale PRIVATE sqlweave_internals GTest::gtest $<LINK_ONLY:sqlweave_test_support>)
