foreach(example batches pronounce)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE samebits::dispatch)
endforeach()

# The other examples build without these.
find_package(nlohmann_json 3 QUIET)
if(nlohmann_json_FOUND)
  target_link_libraries(pronounce PRIVATE nlohmann_json::nlohmann_json)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
find_package(ZLIB QUIET)
if(nlohmann_json_FOUND AND MPI_FOUND AND ZLIB_FOUND)
  add_executable(train train/main.cpp)
  target_compile_options(train PRIVATE -O2)
  target_link_libraries(train PRIVATE samebits::dispatch MPI::MPI_CXX nlohmann_json::nlohmann_json ZLIB::ZLIB)
endif()

if(SAMEBITS_GPU)
  add_executable(cuda cuda.cu)
  target_link_libraries(cuda PRIVATE samebits::dispatch)
endif()
