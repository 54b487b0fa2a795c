file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(sqlweave_bench ${sources})
sqlweave_configure_target(sqlweave_bench)
# Benchmarks use the tests' helpers, but not their lack of optimisation.
target_link_libraries(sqlweave_bench PRIVATE sqlweave_internals GTest::gtest $<LINK_ONLY:sqlweave_test_support>)
