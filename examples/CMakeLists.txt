foreach(example batches pronounce)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE samebits::dispatch)
endforeach()

# Only `pronounce` needs it, so the others build without.
find_package(nlohmann_json 3 QUIET)
if(nlohmann_json_FOUND)
  target_link_libraries(pronounce PRIVATE nlohmann_json::nlohmann_json)
endif()

if(SAMEBITS_GPU)
  add_executable(cuda cuda.cu)
  target_link_libraries(cuda PRIVATE samebits::dispatch)
endif()
