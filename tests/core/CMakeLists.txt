sluice_test_program(core INTERNAL ONE_PROCESS SOURCES allowance.c cut.c intervals.c levels.c sequence_cache.c)
add_test(NAME layers COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_SOURCE_DIR}/scripts/layers.sh)
