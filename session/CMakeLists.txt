list(TRANSFORM absent_backends PREPEND src/driver/ OUTPUT_VARIABLE absent_folders)
sqlweave_add_module(session WITHOUT ${absent_folders})

list(TRANSFORM absent_backends TOUPPER OUTPUT_VARIABLE definitions)
list(TRANSFORM definitions PREPEND SQLWEAVE_WITHOUT_)
set_property(SOURCE src/driver/absent_backends.cpp TARGET_DIRECTORY sqlweave PROPERTY COMPILE_DEFINITIONS ${definitions})
