# Fusion, on each back end that has it.
sluice_test_program(fusion SOURCES rig.c proofs.c running.c random.c LIBRARIES test_fixture TIMEOUT 300
                    CONFIGURATIONS "cpu$|simulated$|cuda0$")
sluice_test_program(fusion_parts INTERNAL ONE_PROCESS SOURCES proof_cache.c trial.c ../lang/compiling.c)
