# The library's own objects, with their calls for memory, threads and drivers' functions sent through here.
sluice_test_program(shortage INTERNAL LIBRARIES test_fixture TIMEOUT 120
                    CONFIGURATIONS "cpu|discrete|cuda[0-9]$|cuda_sanitized|hip[0-9]$|hip_|opencl[0-9]$|level_zero(_1_7|[0-9])$"
                    SOURCES shortage.c driver_calls.c gpu_calls.c opencl_calls.c telling.c stories.c steady.c)
foreach(function malloc calloc realloc aligned_alloc posix_memalign strdup strndup free pthread_create library_function)
    target_link_options(test_shortage PRIVATE LINKER:--wrap=${function})
endforeach()
