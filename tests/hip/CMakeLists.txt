# No AMD GPU is needed: forward.c stands in for HIP's library, and gives its calls to the CUDA driver.
if(NOT HIP IN_LIST SLUICE_GPU_VENDORS OR NOT CUDA IN_LIST SLUICE_GPU_VENDORS)
    sluice_test_configuration(hip_forwarded SELECTOR hip:0 LABELS gpu SKIP "the headers of HIP or CUDA were not found")
    return()
endif()

set(source ${PROJECT_SOURCE_DIR}/src)
add_library(hip_forward SHARED forward.c ${source}/backends/cuda/cuda_driver.c ${source}/backends/cuda/cuda_compiler.c
            ${source}/base/error.c ${source}/base/library.c ${source}/base/search.c ${source}/base/text.c)
target_include_directories(hip_forward PRIVATE ${source} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(hip_forward SYSTEM PRIVATE ${SLUICE_HIP_INCLUDE_DIR} ${SLUICE_CUDA_INCLUDE_DIR})
target_compile_definitions(hip_forward PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(hip_forward PRIVATE Threads::Threads ${CMAKE_DL_LIBS} -Wl,-Bsymbolic)
if(NOT SLUICE_SANITIZE) # clang leaves a sanitizer's runtime to the program
    target_link_options(hip_forward PRIVATE LINKER:--no-undefined)
endif()
file(STRINGS ${SLUICE_HIP_INCLUDE_DIR}/hip/hip_version.h major REGEX "^#define HIP_VERSION_MAJOR ")
string(REGEX MATCH "[0-9]+" major "${major}")
set_target_properties(hip_forward PROPERTIES OUTPUT_NAME amdhip64 SOVERSION ${major}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

get_property(has_gpu GLOBAL PROPERTY SLUICE_HAS_NVIDIA_GPU)
if(has_gpu)
    sluice_test_configuration(hip_forwarded SELECTOR hip:0 LABELS gpu
                              ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}:$ENV{LD_LIBRARY_PATH})
else()
    sluice_test_configuration(hip_forwarded SELECTOR hip:0 LABELS gpu SKIP "no GPU of NVIDIA's to forward HIP's calls to")
endif()
