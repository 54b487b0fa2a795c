# Finds SOCI with its SQLite, MySQL and PostgreSQL backends, and their client libraries, as SOCI::SOCI.
# Debian's SOCI has no CMake package of its own.

find_package(PkgConfig REQUIRED)
pkg_search_module(SOCI_MYSQL_CLIENT REQUIRED IMPORTED_TARGET libmariadb mysqlclient)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)

find_path(SOCI_INCLUDE_DIR soci/soci.h)
set(soci_variables)
set(soci_libraries)
foreach(part IN ITEMS sqlite3 mysql postgresql core)
  find_library(SOCI_${part}_LIBRARY soci_${part})
  list(APPEND soci_variables SOCI_${part}_LIBRARY)
  list(APPEND soci_libraries "${SOCI_${part}_LIBRARY}")
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(SOCI REQUIRED_VARS SOCI_INCLUDE_DIR ${soci_variables})

if(SOCI_FOUND AND NOT TARGET SOCI::SOCI)
  add_library(SOCI::SOCI INTERFACE IMPORTED)
  target_include_directories(SOCI::SOCI INTERFACE "${SOCI_INCLUDE_DIR}")
  target_link_libraries(SOCI::SOCI
    INTERFACE ${soci_libraries} PkgConfig::SOCI_MYSQL_CLIENT PostgreSQL::PostgreSQL SQLite::SQLite3)
endif()
