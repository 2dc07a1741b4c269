sluice_test_program(base INTERNAL ONE_PROCESS SOURCES cores.c)
