if(NOT SLUICE_GPU_VENDORS)
    sluice_test_configuration(cuda SELECTOR cuda:0 SKIP "the headers of neither CUDA nor HIP were found")
    return()
endif()

function(gpu_test_program name)
    sluice_test_program(${name} INTERNAL ${ARGN})
    foreach(vendor ${SLUICE_GPU_VENDORS})
        target_compile_definitions(test_${name} PRIVATE SLUICE_HAS_${vendor})
    endforeach()
endfunction()

gpu_test_program(gpu_rules ONE_PROCESS SOURCES rules.c layout.c stages.c operations.c)
gpu_test_program(gpu_compile SOURCES compile.c LIBRARIES test_fixture LABELS driver slow TIMEOUT 300)
add_library(old_nvrtc SHARED old_nvrtc.c)
set_target_properties(old_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 12 LIBRARY_OUTPUT_DIRECTORY old_nvrtc)
add_dependencies(test_gpu_compile old_nvrtc)
target_compile_definitions(test_gpu_compile PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}" OLD_NVRTC="$<TARGET_FILE:old_nvrtc>"
                                                    EXTRAS="${extras_folder}")
gpu_test_program(gpu_device SOURCES copies.c kernels.c streams.c vendor.c LIBRARIES test_fixture)
gpu_test_program(gpu_overlap SOURCES overlap.c vendor.c LIBRARIES test_fixture)

# A GPU gets its configurations by itself. This one has every optimization off.
find_library(SLUICE_CUDA_DRIVER libcuda.so.1 HINTS ENV LD_LIBRARY_PATH PATHS /usr/local/nvidia/lib64)
if(SLUICE_CUDA_DRIVER AND EXISTS /dev/nvidiactl AND CUDA IN_LIST SLUICE_GPU_VENDORS)
    set_property(GLOBAL PROPERTY SLUICE_HAS_NVIDIA_GPU ON)
    sluice_test_configuration(cuda_plain SELECTOR cuda:0 LABELS gpu PROGRAMS gpu_device
                              ENVIRONMENT SLUICE_RESTRICTED_KERNELS=0 SLUICE_DEPENDENT_LAUNCH=0 SLUICE_MERGE_LAUNCHES=0 SLUICE_FLAG_FENCES=0
                                          SLUICE_STAGE_COPIES=0 SLUICE_COPY_THREADS=0 SLUICE_ARGUMENT_TABLES=0)
endif()

# Calls that fail are not reported: cases provoke them, and the back end asks some questions that way.
find_program(SLUICE_COMPUTE_SANITIZER compute-sanitizer HINTS ${SLUICE_CUDA_INCLUDE_DIR}/../bin)
get_property(has_gpu GLOBAL PROPERTY SLUICE_HAS_NVIDIA_GPU)
if(has_gpu AND SLUICE_COMPUTE_SANITIZER)
    sluice_test_configuration(cuda_sanitized SELECTOR cuda:0 LABELS slow CASES_PER_PROCESS 24 ALSO_ONCE drivers
                              ENVIRONMENT SLUICE_TEST_COMPUTE_SANITIZER=1 FAIL_REGEX "ERROR SUMMARY: [1-9]"
                              LAUNCHER ${SLUICE_COMPUTE_SANITIZER} --tool memcheck --target-processes all
                                       --report-api-errors no --require-cuda-init no --error-exitcode 1)
else()
    sluice_test_configuration(cuda_sanitized SELECTOR cuda:0 LABELS slow SKIP "no GPU with compute-sanitizer was found")
endif()
