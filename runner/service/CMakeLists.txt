pkg_check_modules(SERVICE_PARSE REQUIRED IMPORTED_TARGET jansson>=2.13 libsodium)
pkg_check_modules(SERVICE_FRONT REQUIRED IMPORTED_TARGET libevent>=2.1.12 libseccomp)

# The parsers of untrusted input are a library, so that the unit tests and fuzzers can link them.
add_library(stockaded_parse STATIC
  parse/canonical_json.c parse/exec_request.c parse/fields.c parse/grant.c parse/json.c parse/mi.c
  parse/text.c parse/timestamp.c
  shared/allocation.c shared/secrets.c)
target_link_libraries(stockaded_parse PUBLIC stockade_static stockade_common PkgConfig::SERVICE_PARSE m)

add_executable(stockaded
  main.c
  shared/config.c shared/fd_passing.c shared/file_io.c shared/uuid.c

  broker/broker.c broker/cache.c broker/compiler_version.c broker/job_directory.c broker/launch.c
  broker/private_copy.c broker/tools.c broker/workers.c broker/workspace.c
  broker/jobs/compiled.c broker/jobs/debug.c broker/jobs/exec.c broker/jobs/interpreter.c
  broker/jobs/probe.c

  front/bridge.c front/bridge_listener.c front/capture.c front/confine.c front/events.c
  front/front.c front/gdb.c front/http.c front/job.c front/kernel.c front/kernel_result.c
  front/pool.c front/record_table.c front/request.c front/response.c front/routes.c
  front/handlers/authorization.c front/handlers/compiled.c front/handlers/debug.c
  front/handlers/debug_results.c front/handlers/exec.c front/handlers/leases.c
  front/handlers/memory_bridge.c front/handlers/sessions.c front/handlers/status.c)
target_link_libraries(stockaded PRIVATE stockaded_parse PkgConfig::SERVICE_FRONT Threads::Threads)

# This runs inside sandboxes, where a sanitizer's runtime cannot, so it compiles its own objects.
add_executable(stockaded-shell
  guest/shell.c shared/allocation.c shared/fd_passing.c ../common/sys.c)
target_compile_options(stockaded-shell PRIVATE -fno-sanitize=all)
target_link_options(stockaded-shell PRIVATE -fno-sanitize=all)
add_dependencies(stockaded stockaded-shell)
