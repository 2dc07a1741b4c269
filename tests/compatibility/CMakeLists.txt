find_program(PYTHON_FOR_SCRIPTS python3)
if(NOT PYTHON_FOR_SCRIPTS)
    sluice_test_configuration(compatibility SKIP "python3 was not found")
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8)
    add_test(NAME compatibility
             COMMAND ${PYTHON_FOR_SCRIPTS} ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${PROJECT_BINARY_DIR}
                     --cc ${CMAKE_C_COMPILER} --fc=$<$<TARGET_EXISTS:sluice_fortran>:${CMAKE_Fortran_COMPILER}>
             COMMAND_EXPAND_LISTS)
endif()
