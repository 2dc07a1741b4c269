sluice_test_program(cpu_pool INTERNAL SOURCES rig.c pool.c random_jobs.c cost.c)
