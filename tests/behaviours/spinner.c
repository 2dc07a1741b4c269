#include "spinner.h"

enum { STARTED, STOP };

static const char SOURCE[] = "kernel void spin(global volatile uint *flags, global uint *data, ulong patience) {\n"
                             "    flags[0] = data[0] | 1u;\n"
                             "    for (ulong turn = 0; turn < patience; turn++)\n"
                             "        if (flags[1]) break;\n"
                             "}\n";

static void stop_at_the_end(void *which) { stop(which); }

spinner *new_spinner(void) {
    spinner *made = test_memory(sizeof *made);
    made->kernel = kernel_of(new_program(SOURCE), "spin");
    made->flags = new_memory(SLC_HOST_MEMORY, 2 * sizeof *made->flags);
    stop(made);
    spin(made, the.queue, new_words(WORDS, 0), NULL);
    CHECK_OK(slc_queue_wait(the.queue));
    made->flags[STARTED] = made->flags[STOP] = 0;
    return made;
}

void spin(spinner *which, slc_queue *queue, slc_buffer *data, const slc_submit *submit) {
    /* A real GPU takes about a microsecond to read host memory, and a CPU under a nanosecond. */
    int64_t patience = on_backend("cuda") || on_backend("hip") ? 30000000 : 100000000000;
    test_defer(stop_at_the_end, which);
    CHECK_OK(slc_launch(queue, which->kernel, slc_range1(1),
                        SLC_ARGS(slc_pointer(which->flags), slc_write(data), slc_i64(patience)), submit));
}

bool has_started(const spinner *which) { return which->flags[STARTED] != 0; }

void stop(spinner *which) { which->flags[STOP] = 1; }
