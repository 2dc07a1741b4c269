# The progress promise on a clock that the test controls (clock.h), and the locks that threads are given.
sluice_test_program(scheduling SIMULATED SOURCES clock.c domains.c progress.c LIBRARIES test_fixture
                    CONFIGURATIONS "cpu$|simulated")
foreach(function clock_now word_wait word_wake sched_yield lock_contend)
    target_link_options(test_scheduling PRIVATE LINKER:--wrap=${function})
endforeach()
