# Each program lands in this folder of the build tree. A library holds what bench/ and the tests use too.
add_library(cg_matrix STATIC cg/matrix.c cg/market.c)
target_include_directories(cg_matrix PUBLIC cg)
target_link_libraries(cg_matrix PUBLIC m)

add_library(cg_solver STATIC cg/solver.c)
sluice_embed(cg_solver cg_source cg/cg.cl)
target_link_libraries(cg_solver PUBLIC cg_matrix sluice)

if(NOT EXISTS ${PROJECT_SOURCE_DIR}/src/graph)
    return()
endif()

add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE sluice)

add_executable(cg cg/main.c)
target_link_libraries(cg PRIVATE cg_solver)
