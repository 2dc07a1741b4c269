sluice_test_program(cpu_pool INTERNAL SOURCES rig.c pool.c random_jobs.c cost.c trial.c)
sluice_test_program(cpu_compiler INTERNAL SOURCES compiler.c)
target_link_options(test_cpu_compiler PRIVATE LINKER:--wrap=processor_identify)
sluice_test_program(cpu_kernels SOURCES host_state.c private_values.c LIBRARIES test_fixture)
