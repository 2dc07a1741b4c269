# The OpenCL driver: called directly, and under other people's programs.
if(NOT TARGET sluice_opencl)
    sluice_test_configuration(icd SKIP "the OpenCL driver was not built")
    return()
endif()

add_library(test_client STATIC client.c)
target_include_directories(test_client SYSTEM PUBLIC ${SLUICE_OPENCL_INCLUDE})
target_link_libraries(test_client PUBLIC test_harness sluice_opencl)
sluice_test_program(icd SOURCES buffers.c command_buffers.c events.c images.c loops.c misuse.c pointers.c programs.c
                    LIBRARIES test_client ONE_PROCESS CONFIGURATIONS "cpu|discrete$|simulated$|cuda0$|hip|level_zero_icd")
sluice_test_program(icd_temporaries SOURCES temporaries.c LIBRARIES test_client CONFIGURATIONS "cpu|cuda0$")
sluice_test_program(icd_long_run SOURCES long_run.c LIBRARIES test_client LABELS slow CONFIGURATIONS "cpu|cuda0$")

# Programs that were not built with the sanitizers cannot load a driver that was.
find_program(SLUICE_CLINFO clinfo)
find_program(SLUICE_CLBLAST_TEST clblast_test_xdot)
find_program(SLUICE_CLIENTS_PYTHON python PATHS ${SLUICE_DEPS}/opencl-clients/bin NO_DEFAULT_PATH)
if(NOT SLUICE_CLINFO OR NOT SLUICE_CLBLAST_TEST OR NOT SLUICE_CLIENTS_PYTHON)
    sluice_test_configuration(clients SKIP "clinfo, CLBlast's tests or the Python packages of `make deps` were not found")
    return()
endif()
add_library(test_client_programs INTERFACE)
target_link_libraries(test_client_programs INTERFACE test_outcome)
target_compile_definitions(test_client_programs INTERFACE
    SLUICE="$<TARGET_FILE:sluice_tool>" DRIVER="$<TARGET_FILE:sluice_opencl>" CLINFO="${SLUICE_CLINFO}"
    CLBLAST_TEST="${SLUICE_CLBLAST_TEST}" PYTHON="${SLUICE_CLIENTS_PYTHON}"
    PROGRAMS="${PROJECT_SOURCE_DIR}/bench/opencl/programs.py")
sluice_test_program(run SOURCES run.c LIBRARIES test_client_programs LABELS driver)
sluice_test_program(clients SOURCES clients.c LIBRARIES test_client_programs LABELS driver slow TIMEOUT 300
                    CONFIGURATIONS "cpu|cuda0$")
sluice_test_program(loaders SOURCES loaders.c LIBRARIES test_client_programs LABELS driver slow TIMEOUT 300
                    CONFIGURATIONS "cpu|cuda0$")
target_compile_definitions(test_loaders PRIVATE
    CASES="$<TARGET_FILE:test_icd>" LIBRARIES="$<TARGET_FILE_DIR:sluice_opencl>"
    ICD_FILE="${PROJECT_BINARY_DIR}/sluice-opencl/sluice.icd"
    PACKAGES="${SLUICE_DEPS}/opencl-clients/lib/python*/site-packages")
add_dependencies(test_loaders sluice_tool test_icd)
add_dependencies(test_run sluice_tool)
add_dependencies(test_clients sluice_tool)
