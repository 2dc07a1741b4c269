# The front end and the emitters alone. What kernels compute is compared with real drivers in ../differential.
sluice_test_program(lang INTERNAL ONE_PROCESS
                    SOURCES access.c compiling.c diagnostics.c emitted.c features.c kernels.c limits.c preprocessor.c)

sluice_test_program(lang_gangs INTERNAL SOURCES gangs.c compiling.c TIMEOUT 300)
find_program(SLUICE_CLANG NAMES clang clang-14)
target_compile_definitions(test_lang_gangs PRIVATE CLANG="$<$<BOOL:${SLUICE_CLANG}>:${SLUICE_CLANG}>")
target_compile_definitions(test_lang_gangs PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")

sluice_test_program(lang_launches SOURCES checks.c contraction.c extremes.c large.c LIBRARIES test_fixture)
target_compile_definitions(test_lang_launches PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")

if(CUDA IN_LIST SLUICE_GPU_VENDORS)
    sluice_test_program(lang_nvrtc INTERNAL SOURCES nvrtc.c compiling.c LABELS driver slow TIMEOUT 300)
    target_compile_definitions(test_lang_nvrtc PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}" SLUICE_HAS_CUDA)
endif()
