# Each program lands in this folder of the build tree. A library holds what bench/ and the tests use too.
add_library(cg_matrix STATIC cg/matrix.c cg/market.c)
target_include_directories(cg_matrix PUBLIC cg)
target_link_libraries(cg_matrix PUBLIC m)

add_library(cg_solver STATIC cg/solver.c)
sluice_embed(cg_solver cg_source cg/cg.cl)
target_link_libraries(cg_solver PUBLIC cg_matrix sluice)

add_library(decoder_model STATIC decoder/model.c)
target_link_libraries(decoder_model PUBLIC m)

add_library(decoder_steps STATIC decoder/decoder.c)
sluice_embed(decoder_steps decoder_source decoder/decoder.cl)
target_link_libraries(decoder_steps PUBLIC decoder_model sluice)

add_library(multigrid_grids STATIC multigrid/grids.c)
target_link_libraries(multigrid_grids PUBLIC m)

add_library(multigrid_cycles STATIC multigrid/multigrid.c)
sluice_embed(multigrid_cycles cycle_source multigrid/cycle.cl)
sluice_embed(multigrid_cycles norm_source multigrid/norm.cl)
target_link_libraries(multigrid_cycles PUBLIC multigrid_grids sluice)

# Tile routines come from OpenBLAS and from the CUDA toolkit, whichever are there.
find_library(OPENBLAS_LIBRARY openblas)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas openblas-pthread)
find_package(CUDAToolkit 11.5 QUIET)
add_library(cholesky_factor STATIC cholesky/factor.c cholesky/sample.c)
target_include_directories(cholesky_factor PUBLIC cholesky)
target_link_libraries(cholesky_factor PUBLIC sluice m)
if(OPENBLAS_LIBRARY AND OPENBLAS_INCLUDE_DIR)
    target_sources(cholesky_factor PRIVATE cholesky/openblas.c)
    target_include_directories(cholesky_factor SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
    target_compile_definitions(cholesky_factor PUBLIC HAVE_OPENBLAS)
    target_link_libraries(cholesky_factor PRIVATE ${OPENBLAS_LIBRARY})
endif()
if(TARGET CUDA::cublas AND TARGET CUDA::cusolver AND TARGET CUDA::cudart AND NOT SLUICE_SANITIZE)
    target_sources(cholesky_factor PRIVATE cholesky/cublas.c)
    target_compile_definitions(cholesky_factor PUBLIC HAVE_CUBLAS)
    target_link_libraries(cholesky_factor PRIVATE CUDA::cusolver CUDA::cublas CUDA::cudart)
endif()

add_executable(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE sluice)

add_executable(cg cg/main.c)
target_link_libraries(cg PRIVATE cg_solver)

add_executable(cholesky cholesky/main.c)
target_link_libraries(cholesky PRIVATE cholesky_factor)

add_executable(decoder decoder/main.c)
target_link_libraries(decoder PRIVATE decoder_steps)

add_executable(multigrid multigrid/main.c)
target_link_libraries(multigrid PRIVATE multigrid_cycles)

add_executable(particles particles/main.c)
sluice_embed(particles particles_source particles/particles.cl)
target_link_libraries(particles PRIVATE sluice m)

if(TARGET sluice_mpi)
    add_executable(heat heat/main.c heat/plate.c)
    sluice_embed(heat heat_source heat/heat.cl)
    target_link_libraries(heat PRIVATE sluice_mpi m)
endif()

if(CMAKE_Fortran_COMPILER_LOADED)
    add_library(sluice_fortran STATIC ${PROJECT_SOURCE_DIR}/include/sluice.f90)
    set_target_properties(sluice_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
    target_include_directories(sluice_fortran PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/modules)
    target_link_libraries(sluice_fortran PUBLIC sluice)
    add_executable(decay fortran/decay.f90)
    target_link_libraries(decay PRIVATE sluice_fortran)
endif()
