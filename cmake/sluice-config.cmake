# find_package(sluice) gives sluice::sluice and sluice::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/sluice-targets.cmake)
