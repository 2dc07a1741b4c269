if(SLUICE_SANITIZE)
    set(sanitize_flag -fsanitize=${SLUICE_SANITIZE})
endif()
add_test(NAME manual COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${PROJECT_SOURCE_DIR} $<TARGET_FILE_DIR:sluice>
                             ${CMAKE_C_COMPILER} ${sanitize_flag})
set_tests_properties(manual PROPERTIES TIMEOUT 120 ENVIRONMENT SLUICE_CACHE_DIR=${SLUICE_TEST_CACHE})

if(SLUICE_SANITIZE OR SLUICE_COVERAGE OR NOT SLUICE_INSTALL)
    return()
endif()
add_test(NAME manual.commands COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/commands.py ${PROJECT_BINARY_DIR} ${SLUICE_DEPS})
set_tests_properties(manual.commands PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77 LABELS "manual;slow"
                                                ENVIRONMENT SLUICE_CACHE_DIR=${SLUICE_TEST_CACHE})
