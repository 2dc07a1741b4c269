# sluice against a real OpenCL driver that is given the original source. compare.h says how, and which driver.
find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
    sluice_test_configuration(differential SELECTOR cpu:0 SKIP "the OpenCL headers and loader were not found")
    return()
endif()

add_library(test_jobs STATIC ../kernels/job.c ../kernels/programs.c)
target_include_directories(test_jobs PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_jobs PUBLIC SOURCE_ROOT="${PROJECT_SOURCE_DIR}")

# With no sanitizer: the drivers are not under test, and may hang under one.
add_executable(test_reference reference.c ../kernels/job.c ../kernels/on_driver.c)
target_include_directories(test_reference PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_reference PRIVATE OpenCL::OpenCL)
target_compile_options(test_reference PRIVATE -fno-sanitize=all)
target_link_options(test_reference PRIVATE -fno-sanitize=all)

add_library(test_references STATIC drivers.c)
target_link_libraries(test_references PUBLIC test_jobs test_harness)
target_compile_definitions(test_references PRIVATE REFERENCE_PROGRAM="$<TARGET_FILE:test_reference>" DEPS="${SLUICE_DEPS}")
add_dependencies(test_references test_reference)

add_library(test_differential_cases OBJECT compare.c probe.c ../kernels/on_sluice.c
            conversions.c floats.c images.c integers.c language.c realistic.c)
target_link_libraries(test_differential_cases PUBLIC test_references test_fixture)

# The same cases twice. Compiling is nearly all of their time, so they run once for each kind of emitted code.
sluice_test_program(differential LIBRARIES test_differential_cases SOURCES quick.c
                    CONFIGURATIONS "cpu$|cuda0$|cuda_sanitized|spirv_O")
sluice_test_program(differential_whole LIBRARIES test_differential_cases SOURCES whole.c
                    CONFIGURATIONS "cpu$|cuda0$" TIMEOUT 600 LABELS slow)
