# The target sluice_bench builds the driver, and a program bench-NAME for each contender whose tools are found.
# None of it is part of `all`.
add_custom_target(sluice_bench)
include_directories(. ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/tests)
set(kernels ${PROJECT_SOURCE_DIR}/tests/kernels)
set(peer_flags -O3 -march=native -fassociative-math -fno-signed-zeros -fno-trapping-math) # so that sums vectorize

add_library(bench_common STATIC EXCLUDE_FROM_ALL common/trial.c common/model.c common/poisson.c common/realistic.c
            common/everyday.c common/stepper.c common/settle.c common/decoding.c common/cycling.c common/transport.c
            ${kernels}/job.c ${kernels}/programs.c)
target_compile_definitions(bench_common PUBLIC SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(bench_common PUBLIC cg_matrix decoder_model multigrid_grids m)

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.c)
add_executable(sluice-bench EXCLUDE_FROM_ALL ${driver_sources})
target_link_libraries(sluice-bench PRIVATE ${CMAKE_DL_LIBS} m)
target_compile_definitions(sluice-bench PRIVATE
    INTEL_OPENCL_LIBRARY="${SLUICE_DEPS}/intel-opencl/lib/intel-ocl-cpu/libintelocl.so"
    SLUICE_ICD="${PROJECT_BINARY_DIR}/libsluice_opencl.so"
    POCL_7_LIBRARY="${SLUICE_DEPS}/pocl/lib/libpocl.so.2"
    DPCPP_OPENCL_LIBRARY="${SLUICE_DEPS}/dpcpp/lib/intel-ocl-cpu/libintelocl.so")
add_dependencies(sluice_bench sluice-bench)

function(contender name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;FLAGS;INCLUDES;LIBRARIES")
    add_executable(bench-${name} EXCLUDE_FROM_ALL ${given_SOURCES})
    target_compile_options(bench-${name} PRIVATE ${given_FLAGS})
    target_include_directories(bench-${name} SYSTEM PRIVATE ${given_INCLUDES})
    target_link_libraries(bench-${name} PRIVATE bench_common ${given_LIBRARIES})
    add_dependencies(sluice_bench bench-${name})
endfunction()

# A contender that another compiler builds, from one file. That compiler could not link instrumented libraries.
# The other arguments are the compiler and its flags, and then LIBRARIES, as files.
function(foreign_contender name source)
    cmake_parse_arguments(PARSE_ARGV 2 given "" "" LIBRARIES)
    if(SLUICE_SANITIZE OR SLUICE_COVERAGE)
        return()
    endif()
    file(GLOB headers common/*.h)
    add_custom_command(OUTPUT bench-${name} DEPENDS ${source} ${headers} ${given_LIBRARIES} bench_common cg_matrix VERBATIM
        COMMAND ${given_UNPARSED_ARGUMENTS} -I${CMAKE_CURRENT_SOURCE_DIR}
                -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/examples
                -o bench-${name} ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${given_LIBRARIES}
                $<TARGET_FILE:bench_common> $<TARGET_FILE:cg_matrix> -lm)
    add_custom_target(bench_${name} DEPENDS bench-${name})
    add_dependencies(sluice_bench bench_${name})
endfunction()

set(cholesky ${PROJECT_SOURCE_DIR}/examples/cholesky)
get_target_property(blas_found cholesky_factor INTERFACE_COMPILE_DEFINITIONS)
add_library(bench_tiles STATIC EXCLUDE_FROM_ALL cholesky/tiles.c ${cholesky}/sample.c)
target_link_libraries(bench_tiles PUBLIC bench_common)
if(HAVE_OPENBLAS IN_LIST blas_found)
    set(openblas_found TRUE)
    target_sources(bench_tiles PRIVATE ${cholesky}/openblas.c)
    target_include_directories(bench_tiles SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
endif()
set_target_properties(bench_tiles bench_common cg_matrix PROPERTIES POSITION_INDEPENDENT_CODE ON)

contender(sluice-blas SOURCES cholesky/sluice.c cholesky/tiles.c sluice/rig.c LIBRARIES cholesky_factor)
file(GLOB sluice_sources CONFIGURE_DEPENDS sluice/*.c)
contender(sluice SOURCES ${sluice_sources} ${kernels}/on_sluice.c
          LIBRARIES cg_solver decoder_steps multigrid_cycles sluice Threads::Threads)

contender(plain SOURCES peers/plain.c FLAGS ${peer_flags} -fno-math-errno -ffp-contract=fast)
contender(serial SOURCES peers/openmp.c FLAGS ${peer_flags} -fopenmp-simd -Wno-unknown-pragmas)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    contender(openmp-gnu SOURCES peers/openmp.c FLAGS ${peer_flags} -fopenmp LIBRARIES -fopenmp)
    if(openblas_found)
        contender(openmp-gnu-blas SOURCES cholesky/openmp.c FLAGS -fopenmp LIBRARIES bench_tiles ${OPENBLAS_LIBRARY} -fopenmp)
    endif()
endif()
find_program(SLUICE_CLANG clang)
if(SLUICE_CLANG)
    execute_process(COMMAND ${SLUICE_CLANG} -print-file-name=include/omp.h OUTPUT_VARIABLE omp_header
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(EXISTS "${omp_header}")
        foreign_contender(openmp-llvm peers/openmp.c ${SLUICE_CLANG} ${peer_flags} -fopenmp=libomp)
        if(openblas_found)
            foreign_contender(openmp-llvm-blas cholesky/openmp.c ${SLUICE_CLANG} -O2 -fopenmp=libomp
                              LIBRARIES $<TARGET_FILE:bench_tiles> ${OPENBLAS_LIBRARY})
        endif()
    endif()
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_search_module(STARPU QUIET starpu-1.4 starpu-1.3)
endif()
if(STARPU_FOUND)
    contender(starpu SOURCES peers/starpu.c FLAGS ${peer_flags} -DCL_TARGET_OPENCL_VERSION=120
              INCLUDES ${STARPU_INCLUDE_DIRS} LIBRARIES ${STARPU_LINK_LIBRARIES})
    if(openblas_found)
        contender(starpu-blas SOURCES cholesky/starpu.c FLAGS -DCL_TARGET_OPENCL_VERSION=120 INCLUDES ${STARPU_INCLUDE_DIRS}
                  LIBRARIES bench_tiles ${OPENBLAS_LIBRARY} ${STARPU_LINK_LIBRARIES})
    endif()
endif()

if(SLUICE_SYCL_COMPILER)
    foreign_contender(dpcpp peers/dpcpp.cpp ${SLUICE_SYCL_COMPILER} -O3)
endif()

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
    contender(opencl SOURCES peers/opencl.c ${kernels}/on_driver.c LIBRARIES OpenCL::OpenCL)
endif()
if(TARGET sluice_opencl)
    add_dependencies(sluice_bench sluice_opencl)
endif()

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::nvrtc AND CUDA_cuda_driver_LIBRARY)
    # By name, so that the folder of the driver's stub stays out of the run-time path.
    get_filename_component(driver_folder ${CUDA_cuda_driver_LIBRARY} DIRECTORY)
    file(GLOB cuda_sources CONFIGURE_DEPENDS peers/cuda/*.c)
    contender(cuda SOURCES ${cuda_sources} LIBRARIES CUDA::nvrtc -L${driver_folder} -lcuda)
    if(HAVE_CUBLAS IN_LIST blas_found)
        contender(cuda-blas SOURCES cholesky/cuda.c ${cholesky}/cublas.c
                  LIBRARIES bench_tiles CUDA::cusolver CUDA::cublas CUDA::cudart)
    endif()
    if(CUDAToolkit_NVCC_EXECUTABLE)
        foreign_contender(cub peers/cub.cu ${CUDAToolkit_NVCC_EXECUTABLE} -O2 -arch=native -w)
    endif()
endif()
