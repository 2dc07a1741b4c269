# Seeded random kernels, compared with a real OpenCL driver. grammar.h says what they hold.
if(NOT TARGET test_references)
    return() # tests/differential reports the missing OpenCL headers
endif()

# Compiling is nearly all of the time, so they run once for each kind of emitted code.
sluice_test_program(random_kernels SOURCES main.c generate.c expressions.c statements.c judge.c shrink.c
                    ../kernels/on_sluice.c LIBRARIES test_references CONFIGURATIONS "cpu$|cuda0$|opencl_nvidia$|opencl_intel$|spirv_O" TIMEOUT 180)

find_program(SLUICE_GCC gcc)
find_program(SLUICE_CLANG NAMES clang clang-14)
target_compile_definitions(test_random_kernels PRIVATE GCC="$<$<BOOL:${SLUICE_GCC}>:${SLUICE_GCC}>"
                           CLANG="$<$<BOOL:${SLUICE_CLANG}>:${SLUICE_CLANG}>")
