stockade_freestanding_library(stockade_child
  child/exec.c
  child/host_command.c
  child/inherited_state.c
  child/jvm_wrappers.c
  child/launcher_spawn.c
  child/layers/cgroup.c
  child/layers/landlock.c
  child/layers/mount.c
  child/layers/namespaces.c
  child/layers/rlimit.c
  child/layers/seccomp.c
  child/layers/user.c
  child/mount_api.c
  child/namespace_helper.c
  child/process.c
  child/procfs.c
  child/reaper.c
  child/scratch_directories.c
  child/setup.c
  child/synchronization.c)

stockade_object_library(stockade_core
  names.c
  runner.c
  filesystem/copies.c
  filesystem/deleted_files.c
  filesystem/disk_usage.c
  filesystem/grant.c
  filesystem/jvm_options.c
  filesystem/mapping_list.c
  filesystem/ownership.c
  filesystem/profile_mappings.c
  filesystem/request_mappings.c
  filesystem/scratch.c
  filesystem/shared_libraries.c
  filesystem/tmpfs_copy.c
  filesystem/visibility.c
  layers/bpf_assembler.c
  layers/cgroup/accounting.c
  layers/cgroup/control_files.c
  layers/cgroup/groups.c
  layers/cgroup/limits.c
  layers/cgroup/parent.c
  layers/cgroup/systemd.c
  layers/landlock.c
  layers/seccomp.c
  layers/user.c
  pool/host.c
  pool/namespace.c
  pool/slot.c
  sandbox/init_process.c
  streams/output_file.c
  streams/relay.c
  streams/streams.c
  supervisor/event_loop.c
  supervisor/lifecycle.c
  supervisor/notifications.c
  supervisor/program.c
  supervisor/program_environment.c
  supervisor/request.c
  supervisor/spare_sandbox.c
  supervisor/usage.c
  supervisor/verdict.c)

set(components stockade_sys stockade_common_objects stockade_parser stockade_profile
  stockade_child stockade_core)
list(TRANSFORM components REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

add_library(stockade_shared SHARED ${objects})
target_link_libraries(stockade_shared PRIVATE stockade_dependencies)
target_include_directories(stockade_shared PUBLIC ../include)
set_target_properties(stockade_shared PROPERTIES
  OUTPUT_NAME stockade VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# An archive ignores visibility. Joining the objects first lets the internal names be made local.
add_custom_command(
  OUTPUT stockade.o
  COMMAND ${CMAKE_LINKER} -r -o stockade.o ${objects}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden stockade.o
  DEPENDS ${components} ${objects}
  COMMAND_EXPAND_LISTS
  COMMENT "Hiding the library's internal names")
add_library(stockade_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/stockade.o)
target_link_libraries(stockade_static PUBLIC stockade_dependencies)
set_target_properties(stockade_static PROPERTIES OUTPUT_NAME stockade LINKER_LANGUAGE C)

# For unit tests and fuzzers, which call internal functions.
add_library(stockade_internal STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(stockade_internal PUBLIC stockade_dependencies)
