# Only the target "fuzzers" builds these: see ci/stages/fuzz.
function(stockade_fuzzer name library)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz_${name}.c ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

set(option_sources ../../cli/options.c ../../cli/option_values.c)

add_custom_target(fuzzers)
stockade_fuzzer(options stockade_frontend
  ${option_sources} ../../cli/command_line.c ../../judger/config.c)
stockade_fuzzer(batch stockade_frontend
  ${option_sources} ../../cli/batch/request.c ../../cli/format.c)
stockade_fuzzer(profile stockade_internal)
stockade_fuzzer(discovery stockade_internal)
stockade_fuzzer(grant stockaded_parse)
stockade_fuzzer(exec stockaded_parse)
stockade_fuzzer(mi stockaded_parse)
