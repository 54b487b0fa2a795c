# Programs that use only the public API.
add_subdirectory(inventory-stream)

add_subdirectory(tenant-filter)
sqlweave_configure_target(tenant-filter-code)
if(TARGET tenant-filter)
  sqlweave_configure_target(tenant-filter)
endif()
