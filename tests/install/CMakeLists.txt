if(SLUICE_SANITIZE OR SLUICE_COVERAGE OR NOT SLUICE_INSTALL)
    return()
endif()

foreach(way headers left_out this_build archive git_url subdirectory fetch_content)
    add_test(NAME install.${way} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${way} ${PROJECT_BINARY_DIR})
    set_tests_properties(install.${way} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS install)
endforeach()
# Each of these builds the library afresh.
set_tests_properties(install.archive install.git_url install.subdirectory install.fetch_content
                     PROPERTIES LABELS "install;slow")
