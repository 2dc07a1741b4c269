# The library's own objects, with their calls for memory, threads and drivers' functions sent through here.
add_library(shortage_objects OBJECT shortage.c driver_calls.c gpu_calls.c opencl_calls.c injection.c scenarios.c steady.c)
target_include_directories(shortage_objects PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(shortage_objects PUBLIC test_fixture)
foreach(function malloc calloc realloc aligned_alloc posix_memalign strdup strndup free pthread_create library_function)
    target_link_options(shortage_objects INTERFACE LINKER:--wrap=${function})
endforeach()

sluice_test_program(shortage INTERNAL LIBRARIES shortage_objects TIMEOUT 120
                    CONFIGURATIONS "cpu|discrete|cuda[0-9]$|cuda_sanitized|hip[0-9]$|hip_|opencl[0-9]$|level_zero(_1_7|[0-9])$")
sluice_test_program(shortage_simulated SIMULATED LIBRARIES shortage_objects TIMEOUT 120 CONFIGURATIONS simulated)
