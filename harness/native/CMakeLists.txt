# The harness's helper programs. They use nothing of the runner but stockade.h.

# Reads loaded seccomp filters, and replays system calls against a filter.
add_executable(stockade-probe probe/main.c probe/loaded_filters.c probe/replay.c probe/arch.c)

# The fault injector of `stockade-audit mutate`.
pkg_check_modules(INJECT_SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
add_executable(stockade-inject inject/main.c inject/tracer.c inject/rewrite.c inject/call_name.c
                               inject/text_buffer.c)
target_link_libraries(stockade-inject PRIVATE PkgConfig::INJECT_SECCOMP)

add_executable(stockade-naive unconfined_supervisor.c)
add_executable(stockade-victim victim.c)
add_executable(stockade-has abi_check.c)

# The timing loop of `stockade-audit bench`, with one driver for each way to request a run.
add_executable(stockade-timer timer/main.c timer/checked.c timer/batch.c timer/cli.c timer/http.c
                              timer/library.c)
target_include_directories(stockade-timer PRIVATE ${PROJECT_SOURCE_DIR}/runner/include)
target_link_libraries(stockade-timer PRIVATE ${CMAKE_DL_LIBS})

# It runs confined, like a submission, so it must not link a sanitizer runtime.
add_executable(stockade-workload workload.c)
target_compile_options(stockade-workload PRIVATE -fno-sanitize=all)
target_link_options(stockade-workload PRIVATE -fno-sanitize=all)

add_executable(stockade-library-driver library_driver.c)
target_link_libraries(stockade-library-driver PRIVATE stockade_static)
