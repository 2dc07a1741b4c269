# The five behaviours of docs/design.md, a file each. Each has a control: the same test where the rule does not apply.
sluice_test_program(behaviours LIBRARIES test_fixture SOURCES spinner.c
    discard_moves_nothing.c no_event_unless_asked.c a_single_path_runs_in_order.c batching_never_strands_work.c
    looking_is_free.c)
