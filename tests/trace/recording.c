#include "recording.h"

static const char *path;

void start_tracing(bool on_discrete) {
    if (on_discrete) test_setenv("SLUICE_TEST_DEVICE", "cpu:1");
    test_setenv("SLUICE_LINGER_US", "10000000");
    path = test_format("%s/run.json", test_folder());
    set_up_with((slc_context_options){.trace_file = path});
}

const char *stop_tracing(void) {
    drop(the.context);
    return path;
}

outcome report(void) { return SUCCEED(TOOL, "report", stop_tracing()); }
