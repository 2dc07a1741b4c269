sluice_test_program(cpu_pool INTERNAL SOURCES rig.c pool.c random_jobs.c cost.c)
sluice_test_program(cpu_compiler INTERNAL SOURCES compiler.c)
