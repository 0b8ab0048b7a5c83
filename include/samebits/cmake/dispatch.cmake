# Sets `result` to one generated source for each ISA of the target processor, with that ISA's flags.
function(samebits_dispatch_sources result)
  include(CheckCXXSymbolExists)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_symbol_exists(__x86_64__ "" SAMEBITS_TARGETS_X86_64)
  check_cxx_symbol_exists(__AARCH64EL__ "" SAMEBITS_TARGETS_AARCH64)
  set(isas portable)
  if(SAMEBITS_TARGETS_X86_64)
    list(APPEND isas fma128 avx2 avx512)
  elseif(SAMEBITS_TARGETS_AARCH64)
    list(APPEND isas neon)
  endif()
  # No more than dispatch/detect.hpp checks for. xsimd 14 refuses DQ without CD.
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma)

  set(sources)
  foreach(isa IN LISTS isas)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/samebits_kernels/${isa}.cpp")
    file(CONFIGURE OUTPUT "${source}" @ONLY
         CONTENT "#define SAMEBITS_PREBUILT_ISA @isa@\n#include <samebits/dispatch/prebuilt.hpp>\n")
    set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "${flags_${isa}}")
    list(APPEND sources "${source}")
  endforeach()
  set(${result} "${sources}" PARENT_SCOPE)
endfunction()

# A static library of every kernel. It is optimised whatever the build type, and built only if something links it.
function(samebits_add_dispatch_library name)
  samebits_dispatch_sources(sources)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PUBLIC samebits_headers PRIVATE samebits)
  target_compile_definitions(${name} INTERFACE SAMEBITS_DISPATCH)
  target_compile_options(${name} PRIVATE -O2)
  # Sources with different flags must not be compiled as one.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF DISABLE_PRECOMPILE_HEADERS ON
                                           INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()
