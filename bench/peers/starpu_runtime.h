/* Starting StarPU, and giving it a task. Tasks are filled in directly, which is cheaper than starpu_task_insert. */
#ifndef BENCH_STARPU_RUNTIME_H
#define BENCH_STARPU_RUNTIME_H

#include "common/trial.h"

#include <starpu.h>
#include <string.h>
#include <unistd.h>

static inline void submit(struct starpu_codelet *codelet, const starpu_data_handle_t *handles, void *argument,
                          int priority) {
    struct starpu_task *next = starpu_task_create();
    next->cl = codelet;
    next->cl_arg = argument;
    next->priority = priority;
    memcpy(next->handles, handles, codelet->nbuffers * sizeof *handles);
    int error = starpu_task_submit(next);
    if (error) trial_fail("starpu_task_submit: %s", strerror(-error));
}

/* Small tasks keep the submitting thread busy, so it gets a core of its own where there are enough. */
static inline int serve_with_starpu(const work *works, bool small_tasks) {
    struct starpu_conf configuration;
    setenv("STARPU_SILENT", "1", 0);
    starpu_conf_init(&configuration);
    configuration.ncuda = configuration.nopencl = 0;
    if (small_tasks && sysconf(_SC_NPROCESSORS_ONLN) > 4) configuration.reserve_ncpus = 1;
    int error = starpu_init(&configuration);
    if (error) trial_fail("starpu_init: %s", strerror(-error));
    int status = trial_serve(works);
    starpu_shutdown();
    return status;
}

#endif
