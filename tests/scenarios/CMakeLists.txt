# Kinds of fault that users of other runtimes have met.
sluice_test_program(scenarios SOURCES data.c exits.c growth.c large_counts.c lifetime.c memory.c progress.c
                    LIBRARIES test_fixture TIMEOUT 120)
