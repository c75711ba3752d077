# The code that parses and compiles a profile. Both the library and the generator link it.
stockade_object_library(stockade_parser
  builtin_sources.c
  compiler/clause.c
  compiler/compiler.c
  compiler/emitter.c
  compiler/graph.c
  loader.c
  placeholders.c
  policy/parser.c
  policy/policy.c
  policy/rules.c
  policy/symbols.c
  yaml/arena.c
  yaml/document.c
  yaml/fields.c
  yaml/node.c)

add_executable(stockade_generate_builtins generate_builtins.c)
target_link_libraries(stockade_generate_builtins PRIVATE stockade_parser stockade_common)
set_target_properties(stockade_generate_builtins PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# System call numbers and constants depend on the architecture, so a cross build compiles the
# generator for the target and runs it in an emulator.
if(CMAKE_CROSSCOMPILING)
  target_link_options(stockade_generate_builtins PRIVATE -static)
  if(NOT CMAKE_CROSSCOMPILING_EMULATOR)
    find_program(STOCKADE_EMULATOR REQUIRED
      NAMES qemu-${CMAKE_SYSTEM_PROCESSOR} qemu-${CMAKE_SYSTEM_PROCESSOR}-static)
    set_target_properties(stockade_generate_builtins PROPERTIES
      CROSSCOMPILING_EMULATOR ${STOCKADE_EMULATOR})
  endif()
endif()

add_custom_command(
  OUTPUT builtin_profiles.c
  COMMAND stockade_generate_builtins builtin_profiles.c
  DEPENDS stockade_generate_builtins
  COMMENT "Compiling the built-in profiles")

stockade_object_library(stockade_profile
  discovery/discovery.c
  discovery/elf_file.c
  discovery/files.c
  discovery/layout.c
  discovery/loader_cache.c
  discovery/runtime.c
  discovery/runtime_search.c
  discovery/shims.c
  discovery/toolchains.c
  discovery/trust.c
  discovery/wrapper.c
  export/description.c
  export/export.c
  export/oci.c
  export/yaml_writer.c
  host_config.c
  open.c
  profile.c
  ${CMAKE_CURRENT_BINARY_DIR}/builtin_profiles.c)
