# SYCL programs, built by DPC++ as a user would build them, under `sluice run`. They take a minute to build, so they
# are left out of `all`: the target sycl_programs builds them.
add_custom_target(sycl_programs)
get_property(has_spirv GLOBAL PROPERTY SLUICE_HAS_SPIRV)
if(NOT TARGET sluice_opencl OR NOT TARGET sluice_tool OR NOT has_spirv)
    sluice_test_configuration(sycl SKIP "the OpenCL driver, the sluice command or the SPIR-V reader was not built")
    return()
endif()

sluice_test_program(sycl SOURCES run.c LIBRARIES test_outcome LABELS driver slow TIMEOUT 300
                    CONFIGURATIONS "cpu|discrete$|cuda0$")
target_compile_definitions(test_sycl PRIVATE SLUICE="$<TARGET_FILE:sluice_tool>" FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(test_sycl sluice_tool)

function(sycl_program name source)
    add_custom_command(OUTPUT ${name} DEPENDS ${source} check.hpp VERBATIM
                       COMMAND ${SLUICE_SYCL_COMPILER} -o ${name} ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${ARGN})
    add_custom_target(sycl_${name} DEPENDS ${name})
    add_dependencies(sycl_programs sycl_${name})
endfunction()

if(SLUICE_SYCL_COMPILER)
    sycl_program(optimized kernels.cpp -O2)
    sycl_program(unoptimized kernels.cpp -O0)
    sycl_program(behaviours behaviours.cpp -O2 -I${PROJECT_SOURCE_DIR}/include -DCL_TARGET_OPENCL_VERSION=300 -lOpenCL)
endif()
