# Programs that use only the public API.
add_subdirectory(inventory-stream)
