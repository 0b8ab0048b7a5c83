# Sets `result` to xsimd's include path: the parent's target, an installed copy, or else a pinned download.
#
# Only the path is taken. Debian's `xsimd` target links an `xtl` that is not there, and xsimd's version file
# accepts a single major version.
function(samebits_find_xsimd result)
  if(TARGET xsimd)
    get_target_property(path xsimd INTERFACE_INCLUDE_DIRECTORIES)
    set(source "the target xsimd")
  else()
    find_path(SAMEBITS_XSIMD_INCLUDE_DIR xsimd/xsimd.hpp DOC "The folder that holds xsimd/xsimd.hpp")
    set(path "${SAMEBITS_XSIMD_INCLUDE_DIR}")
    set(source "${path}")
  endif()
  if(NOT path)
    include(FetchContent)
    # The subdirectory does not exist, which keeps xsimd's own project out of the build.
    FetchContent_Declare(xsimd
      URL https://github.com/xtensor-stack/xsimd/archive/14.2.0.tar.gz
      URL_HASH SHA256=21e841ab684b05331e81e7f782431753a029ef7b7d9d6d3ddab837e7782a40ee
      DOWNLOAD_EXTRACT_TIMESTAMP OFF
      SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(xsimd)
    set(path "${xsimd_SOURCE_DIR}/include")
    set(source "FetchContent")
  endif()
  message(STATUS "samebits: xsimd is from ${source}")
  set(${result} "${path}" PARENT_SCOPE)
endfunction()
