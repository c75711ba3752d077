# A static program starts faster: it maps no library and resolves no symbol.
function(stockade_add_command name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE stockade_frontend)
  if(NOT STOCKADE_SANITIZE)
    target_link_options(${name} PRIVATE -static-pie)
    # glibc aborts a static PIE that has an RPATH, which libraries in a custom prefix would add.
    set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
  endif()
endfunction()

# The code that stockade shares with stockade-judger.
add_library(stockade_frontend STATIC
  array.c cancellation.c diagnostics.c job.c standard_fds.c stderr_capture.c)
target_link_libraries(stockade_frontend PUBLIC stockade_static stockade_common)

stockade_add_command(stockade
  main.c command_line.c options.c option_values.c outputs.c format.c single_run.c
  run.c interact.c profile.c clean.c
  batch/batch.c batch/line_reader.c batch/request.c batch/worker.c
  doctor/doctor.c doctor/host.c doctor/toolchains.c)
