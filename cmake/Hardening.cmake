# Compiler and linker defences for every target. ci/check-hardening proves them on the binaries.
include(CheckCCompilerFlag)

option(STOCKADE_SANITIZE "Build with ASan and UBSan, and link dynamically" OFF)
option(STOCKADE_FUZZ "Instrument for libFuzzer; needs clang" OFF)

# No check_pie_supported(): the -pie that it adds would silently override -static-pie.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fstack-protector-strong -fstack-clash-protection)
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)

# Each processor has its own flag for control-flow protection.
set(CMAKE_REQUIRED_FLAGS -Werror)
foreach(flag -fcf-protection=full -mbranch-protection=standard)
  string(MAKE_C_IDENTIFIER "HAVE${flag}" supported)
  check_c_compiler_flag(${flag} ${supported})
  if(${supported})
    add_compile_options(${flag})
  endif()
endforeach()
unset(CMAKE_REQUIRED_FLAGS)

if(STOCKADE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# Fortified calls would bypass ASan's own checks, and need the optimiser.
add_compile_options(-U_FORTIFY_SOURCE)
if(STOCKADE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options($<$<NOT:$<CONFIG:Debug>>:-D_FORTIFY_SOURCE=3>)
endif()
