add_executable(inventory-stream demo_tables.cpp depots.cpp inventory.cpp main.cpp many_databases.cpp traffic.cpp trial.cpp)
sqlweave_configure_target(inventory-stream)
target_link_libraries(inventory-stream PRIVATE sqlweave::sqlweave spdlog::spdlog Threads::Threads)
target_compile_definitions(inventory-stream PRIVATE SAMPLE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
