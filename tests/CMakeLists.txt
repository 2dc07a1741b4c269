# Tests are plain programs on the harness in support/test.h. Each folder here declares its own, with the two
# functions below, and CTest asks them for their cases when it runs (support/discover.cmake).
#
# A test is named PROGRAM.CASE, or CONFIGURATION.PROGRAM.CASE for a DEVICE_TEST; where cases share a process,
# .CASE is left off. Its labels are the program and the configuration ("once" for none), and whatever those add:
#     ctest -L '^discrete$' -L conformance
# The label "slow" is for what only a full run has time for.

# The tests' own code takes twice as long to compile at -O2, and spends its time in the library.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:C>,$<CONFIG:RelWithDebInfo>>:-O1>)

add_library(test_harness STATIC support/test.c support/main.c)
target_include_directories(test_harness PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_harness PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

add_library(test_fixture STATIC support/fixture.c support/loops.c support/tasks.c)
target_link_libraries(test_fixture PUBLIC test_harness)

function(sluice_test_declare call)
    list(JOIN ARGN "]==] [==[" arguments)
    set_property(TARGET test_harness APPEND_STRING PROPERTY DECLARATIONS "${call}([==[${arguments}]==])\n")
endfunction()

# sluice_test_program(NAME SOURCES file... [INTERNAL | SIMULATED] [ONE_PROCESS] [TIMEOUT seconds] [FAIL_REGEX regex]
#                     [CONFIGURATIONS regex] [LIBRARIES library...] [ENVIRONMENT NAME=value...] [LABELS label...])
# Makes the target test_NAME. It links the shared library, or with INTERNAL the library's objects and headers.
# SIMULATED is like INTERNAL, but its back ends are the cpu one and the simulated one (simulated/simulated.h).
# Each case gets a process and 60 s, unless ONE_PROCESS runs them together.
# CONFIGURATIONS narrows its DEVICE_TESTs to the configurations whose names start so.
function(sluice_test_program name)
    cmake_parse_arguments(PARSE_ARGV 1 given "INTERNAL;SIMULATED;ONE_PROCESS" "TIMEOUT;FAIL_REGEX;CONFIGURATIONS"
                          "SOURCES;LIBRARIES;ENVIRONMENT;LABELS")
    add_executable(test_${name} ${given_SOURCES})
    target_link_libraries(test_${name} PRIVATE ${given_LIBRARIES} test_harness)
    if(given_INTERNAL)
        target_link_libraries(test_${name} PRIVATE sluice_objects)
        # The harness's checks then serve for internal functions too, which publish no message.
        target_compile_definitions(test_${name} PRIVATE slc_last_error=error_message)
    elseif(given_SIMULATED)
        target_link_libraries(test_${name} PRIVATE sluice_with_simulated)
    else()
        target_link_libraries(test_${name} PRIVATE sluice)
    endif()
    if(given_ONE_PROCESS)
        set(together ONE_PROCESS)
    endif()
    sluice_test_declare(program ${name} $<TARGET_FILE:test_${name}> ${together} TIMEOUT ${given_TIMEOUT}
                        FAIL_REGEX ${given_FAIL_REGEX} CONFIGURATIONS ${given_CONFIGURATIONS}
                        ENVIRONMENT ${given_ENVIRONMENT} LABELS ${given_LABELS})
endfunction()

# sluice_test_configuration(NAME SELECTOR backend:device [ENVIRONMENT NAME=value...] [LAUNCHER command...]
#                           [PROGRAMS regex] [FAIL_REGEX regex] [TIMEOUT seconds] [LABELS label...]
#                           [PROCESS_PER_CASE | CASES_PER_PROCESS count] [ALSO_ONCE program] [SKIP reason])
# Runs every DEVICE_TEST once more, on that device; PROGRAMS narrows it to the programs whose names start so.
# A program's cases share one process, since drivers are slow to start, unless told otherwise.
# ALSO_ONCE names a program whose TESTs run there too.
# Output that matches FAIL_REGEX fails the test. With SKIP nothing runs, and the reason is reported.
# A device that is missing is a failure. Those that the plain environment shows get a configuration by themselves.
function(sluice_test_configuration name)
    sluice_test_declare(configuration ${name} ${ARGN})
endfunction()

# Where `make deps` has put the Python package's extras, as a value for SLUICE_PACKAGE_PATH.
file(GLOB extras_folder ${SLUICE_DEPS}/extras/lib/python*/site-packages)

sluice_test_configuration(cpu SELECTOR cpu:0 PROCESS_PER_CASE)
sluice_test_configuration(discrete SELECTOR cpu:1 PROCESS_PER_CASE)
sluice_test_configuration(discrete_no_replay SELECTOR cpu:1 ENVIRONMENT SLUICE_REPLAY=0)

add_executable(test_list_devices support/list_devices.c)
target_link_libraries(test_list_devices PRIVATE sluice)

file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/registry.cmake CONTENT
"include([==[${CMAKE_CURRENT_SOURCE_DIR}/support/discover.cmake]==])
set(cache_folder [==[${SLUICE_TEST_CACHE}]==])
set(device_lister [==[$<TARGET_FILE:test_list_devices>]==])
$<GENEX_EVAL:$<TARGET_PROPERTY:test_harness,DECLARATIONS>>
add_all_tests()
")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/registry.cmake)

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part ${parts})
    get_filename_component(folder ${part} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
