# The library's own objects, with their calls for memory and threads sent through shortage.c.
sluice_test_program(shortage INTERNAL SOURCES shortage.c stories.c LIBRARIES test_fixture TIMEOUT 120)
foreach(function malloc calloc realloc aligned_alloc posix_memalign strdup strndup free pthread_create)
    target_link_options(test_shortage PRIVATE LINKER:--wrap=${function})
endforeach()
