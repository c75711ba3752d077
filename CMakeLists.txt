cmake_minimum_required(VERSION 4.4)
project(stockade VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Run untrusted programs confined, and measure them")

# Clang builds the fuzzers and the aarch64 cross build.
if(NOT (CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}; "
                      "set CC to GCC 16 or Clang 22, or a later version")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wvla
                    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)
include(cmake/Hardening.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(CTest)
include(GNUInstallDirs)

add_subdirectory(runner)
add_subdirectory(harness/native)

set(STOCKADE_PROGRAMS stockade stockade-judger stockaded stockaded-shell)
include(cmake/Manuals.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
