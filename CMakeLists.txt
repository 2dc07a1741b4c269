cmake_minimum_required(VERSION 3.18)
project(sluice VERSION 0.2.0 LANGUAGES C DESCRIPTION "Queues, buffers and graphs for CPUs and GPUs, in plain C")

include(cmake/Settings.cmake)
include(cmake/Embed.cmake)
find_package(Threads REQUIRED)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

# Every object of the library. Tools and unit tests link it to reach what the libraries hide.
file(GLOB sources CONFIGURE_DEPENDS src/base/*.c src/lang/*.c src/lang/*/*.c src/core/*/*.c src/graph/*.c
                                    src/backends/*.c src/backends/fusion/*.c)
list(FILTER sources EXCLUDE REGEX "/src/lang/spirv/[^/]*$")
add_library(sluice_objects OBJECT ${sources})
set_target_properties(sluice_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
# The static library hides symbols in machine code, which link-time optimization would not leave it.
target_compile_options(sluice_objects PRIVATE -fno-semantic-interposition -fno-lto)
target_include_directories(sluice_objects PUBLIC include src)
target_link_libraries(sluice_objects PUBLIC ${system_libraries})

# A back end adds its own sources to sluice_objects, if it finds its vendor's headers.
file(GLOB backends CONFIGURE_DEPENDS src/backends/*/CMakeLists.txt)
foreach(backend ${backends})
    get_filename_component(folder ${backend} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

add_subdirectory(src/lang/spirv)

# NVTX is only headers, which come with CUDA or on their own.
file(GLOB nvtx_packages ${SLUICE_DEPS}/python/lib/python*/site-packages/nvidia/*/include)
find_path(SLUICE_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${SLUICE_CUDA_INCLUDE_DIR} PATHS ${nvtx_packages})
if(SLUICE_NVTX_INCLUDE)
    set_source_files_properties(src/core/trace/ranges.c PROPERTIES COMPILE_DEFINITIONS SLUICE_HAS_NVTX
                                                             COMPILE_OPTIONS "-isystem;${SLUICE_NVTX_INCLUDE}")
endif()

include(cmake/Libraries.cmake)

get_property(has_opencl GLOBAL PROPERTY SLUICE_HAS_OPENCL)
if(SLUICE_OPENCL_DRIVER AND has_opencl AND EXISTS ${SLUICE_OPENCL_INCLUDE}/CL/cl_icd.h) # which CUDA's copy lacks
    add_subdirectory(src/front/opencl)
endif()

if(SLUICE_MPI)
    find_package(MPI 3 QUIET COMPONENTS C)
    if(MPI_C_FOUND)
        add_subdirectory(src/mpi)
    endif()
endif()

if(SLUICE_EXAMPLES AND NOT SLUICE_SANITIZE)
    include(CheckLanguage)
    if(NOT CMAKE_Fortran_COMPILER) # look again, in case one has been installed since
        unset(CMAKE_Fortran_COMPILER CACHE)
        check_language(Fortran)
    endif()
    if(CMAKE_Fortran_COMPILER)
        enable_language(Fortran)
    endif()
endif()
if(SLUICE_TESTS)
    enable_testing()
endif()
foreach(part tools examples tests bench python)
    string(TOUPPER ${part} switch)
    if(SLUICE_${switch})
        add_subdirectory(${part})
    endif()
endforeach()

if(SKBUILD AND on_its_own)
    include(cmake/Wheel.cmake)
elseif(SLUICE_INSTALL)
    include(cmake/Install.cmake)
endif()

include(cmake/Summary.cmake)
