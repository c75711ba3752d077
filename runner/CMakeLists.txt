pkg_check_modules(SECCOMP REQUIRED libseccomp>=2.5.3)
pkg_check_modules(YAML REQUIRED yaml-0.1)
pkg_check_modules(JANSSON REQUIRED jansson>=2.14)

# Linked by name, so that a static program takes the archives and a dynamic one the shared objects.
add_library(stockade_dependencies INTERFACE)
target_include_directories(stockade_dependencies INTERFACE include)
target_include_directories(stockade_dependencies SYSTEM INTERFACE
  ${SECCOMP_INCLUDE_DIRS} ${YAML_INCLUDE_DIRS} ${JANSSON_INCLUDE_DIRS})
target_link_directories(stockade_dependencies INTERFACE
  ${SECCOMP_LIBRARY_DIRS} ${YAML_LIBRARY_DIRS} ${JANSSON_LIBRARY_DIRS})
target_link_libraries(stockade_dependencies INTERFACE
  ${SECCOMP_LIBRARIES} ${YAML_LIBRARIES} ${JANSSON_LIBRARIES} Threads::Threads)

# Quoted includes are relative to this directory, as in "common/error.h".
add_compile_options(-iquote${CMAKE_CURRENT_SOURCE_DIR})

function(stockade_object_library name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC stockade_dependencies)
endfunction()

# For code that must not depend on libc: see lib/child/setup.h. Without -fno-builtin, the compiler
# would replace loops by calls to memcpy and strlen.
function(stockade_freestanding_library name)
  stockade_object_library(${name} ${ARGN})
  target_compile_options(${name} PRIVATE -fno-builtin "SHELL:-include common/stack_protector.h")
endfunction()

add_subdirectory(common)
add_subdirectory(profile)
add_subdirectory(lib)
add_subdirectory(cli)
add_subdirectory(judger)
add_subdirectory(service)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
