# The examples and the sluice command, run as a user runs them.
sluice_test_program(matrix_market SOURCES matrix_market.c LIBRARIES cg_matrix ONE_PROCESS)

if(NOT TARGET cg OR NOT TARGET sluice_tool)
    return()
endif()

add_library(test_outcome STATIC outcome.c)
target_link_libraries(test_outcome PUBLIC test_harness)

# sluice_test_command(NAME TARGET ...) tests the program TARGET, whose path NAME.c gets as PROGRAM.
function(sluice_test_command name target)
    sluice_test_program(${name} SOURCES ${name}.c LIBRARIES test_outcome ${ARGN})
    target_compile_definitions(test_${name} PRIVATE PROGRAM="$<TARGET_FILE:${target}>" CHECKOUT="${PROJECT_SOURCE_DIR}")
    add_dependencies(test_${name} ${target})
endfunction()

sluice_test_command(tool sluice_tool)
sluice_test_command(saxpy saxpy)
sluice_test_command(cg cg)
