# A user's project. tests/builds/ways_in copies it elsewhere, and adds the example and way.cmake.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(PARENT_XSIMD)
  # As broken as Debian's, which links an xtl that is not there.
  add_library(xsimd INTERFACE)
  target_include_directories(xsimd INTERFACE ${PARENT_XSIMD})
  target_link_libraries(xsimd INTERFACE xtl)
endif()
if(HIDE_INSTALLED_HEADERS)
  set(CMAKE_FIND_ROOT_PATH ${PROJECT_BINARY_DIR}/nowhere)
  set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
endif()

add_executable(app batches.cpp)
include(way.cmake)
if(XSIMD_MAJOR)
  target_sources(app PRIVATE xsimd_version.cpp)
  target_compile_definitions(app PRIVATE EXPECTED_XSIMD_MAJOR=${XSIMD_MAJOR})
endif()

get_target_property(library samebits::samebits SOURCE_DIR)
get_directory_property(subdirectories DIRECTORY ${library} SUBDIRECTORIES)
get_target_property(linked app LINK_LIBRARIES)
get_target_property(options ${linked} INTERFACE_COMPILE_OPTIONS)
if(CMAKE_BUILD_TYPE OR CMAKE_CXX_FLAGS OR subdirectories OR options OR CMAKE_TESTING_ENABLED)
  message(FATAL_ERROR "samebits gave its parent a build type, tests or flags")
endif()
