include_guard(GLOBAL)

# sqlweave_add_mappers(<target> [MAPPERS] <file, folder or glob>... [CONFIG <file>] [SCHEMA <file> | URL <url>]
#                      [HEADER <name>] [NAMESPACE <name>] [EMBED] [ALLOW_ERRORS] [LOCAL_TIMESTAMPS] [DATABASE_ID <id>]
#                      [PROVIDED <name>...] [DEFINES <name=value>...] [SETTINGS <name=value>...])
#
# Runs `sqlweave generate` before the target is compiled, and again when a mapper file or the schema changes.
function(sqlweave_add_mappers target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED;ALLOW_ERRORS;LOCAL_TIMESTAMPS"
    "CONFIG;SCHEMA;URL;HEADER;NAMESPACE;DATABASE_ID" "MAPPERS;PROVIDED;DEFINES;SETTINGS")
  list(PREPEND arg_MAPPERS ${arg_UNPARSED_ARGUMENTS})
  if(NOT TARGET ${target})
    message(FATAL_ERROR "sqlweave_add_mappers: there is no target ${target}; add it first")
  elseif(NOT TARGET sqlweave::cli)
    message(FATAL_ERROR "sqlweave_add_mappers: sqlweave was built without its command, which needs CLI11 and nlohmann_json")
  elseif(arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "sqlweave_add_mappers: ${arg_KEYWORDS_MISSING_VALUES} needs a value")
  elseif(NOT arg_MAPPERS AND NOT arg_CONFIG)
    message(FATAL_ERROR "sqlweave_add_mappers: name the mapper files or their folder, or a CONFIG")
  endif()
  if(NOT arg_HEADER)
    set(arg_HEADER mappers.hpp)
  endif()

  string(MAKE_C_IDENTIFIER "${arg_HEADER}" stem)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_mappers")
  set(outputs "${folder}/include/${arg_HEADER}")
  set(arguments "--output=${outputs}")
  if(arg_EMBED)
    list(APPEND outputs "${folder}/${stem}.cpp")
    list(APPEND arguments "--embed=${folder}/${stem}.cpp")
  endif()
  if(arg_ALLOW_ERRORS)
    list(APPEND arguments --allow-errors)
  endif()
  if(arg_LOCAL_TIMESTAMPS)
    list(APPEND arguments --local-timestamps)
  endif()

  set(inputs)
  foreach(path IN LISTS arg_MAPPERS)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    list(APPEND arguments "--mapper=${path}")
    if(IS_DIRECTORY "${path}")
      cmake_path(APPEND path "*.[xX][mM][lL]")
    elseif(NOT path MATCHES "[*?]")
      list(APPEND inputs "${path}")
      continue()
    endif()
    # GLOB_RECURSE looks into every folder by itself. Finding too much only runs the command once more.
    string(REGEX REPLACE "\\*\\*/.*" "*.[xX][mM][lL]" path "${path}")
    file(GLOB_RECURSE found CONFIGURE_DEPENDS "${path}")
    list(APPEND inputs ${found})
  endforeach()
  foreach(keyword CONFIG SCHEMA)
    if(arg_${keyword})
      cmake_path(ABSOLUTE_PATH arg_${keyword} NORMALIZE)
      list(APPEND inputs "${arg_${keyword}}")
    endif()
  endforeach()
  foreach(keyword CONFIG SCHEMA URL NAMESPACE DATABASE_ID PROVIDED DEFINES SETTINGS)
    string(TOLOWER ${keyword} option)
    string(REPLACE "_" "-" option ${option})
    string(REGEX REPLACE "s$" "" option ${option})
    list(TRANSFORM arg_${keyword} PREPEND "--${option}=")
    list(APPEND arguments ${arg_${keyword}})
  endforeach()

  # Make notices neither a changed command nor a lost input, so both are also an input.
  string(SHA256 recipe "${arguments};${inputs}")
  file(CONFIGURE OUTPUT "${folder}/${stem}.recipe" CONTENT "${recipe}\n")

  # The header keeps its time unless its text changes, so the stamp says when the command last ran.
  set(stamp "${folder}/${stem}.stamp")
  add_custom_command(OUTPUT "${stamp}" BYPRODUCTS ${outputs}
    COMMAND sqlweave::cli generate ${arguments} "--depfile=${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${stamp}" "${folder}/${stem}.d"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS sqlweave::cli "${folder}/${stem}.recipe" ${inputs}
    DEPFILE "${folder}/${stem}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Checking the mappers of ${target}, and generating ${arg_HEADER}"
    VERBATIM)
  add_custom_target(${target}_${stem} DEPENDS "${stamp}")
  add_dependencies(${target} ${target}_${stem})
  target_sources(${target} PRIVATE ${outputs})

  get_target_property(type ${target} TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    if(arg_EMBED)
      message(FATAL_ERROR "sqlweave_add_mappers: EMBED needs a target that compiles sources")
    endif()
    set(scope INTERFACE)
  else()
    set(scope PUBLIC)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES sqlweave::sqlweave)
  endif()
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${folder}/include>")
  # target_link_libraries would tie the caller to one of its two signatures.
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES sqlweave::sqlweave)
endfunction()
