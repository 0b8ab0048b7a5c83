# Installed as share/cmake/samebits/samebits-config.cmake. The targets are made in the user's own tree.
include("${CMAKE_CURRENT_LIST_DIR}/../../../include/samebits/cmake/targets.cmake")
