/* StarPU: tasks on registered variables, with its default work-stealing scheduler. */
#include "common/model.h"
#include "peers/starpu_runtime.h"

#include <stdalign.h>

enum { LINE = 16 };

static uint32_t *number(void *buffers[], int index) { return (uint32_t *)STARPU_VARIABLE_GET_PTR(buffers[index]); }

static void advance(void *buffers[], void *unused) {
    (void)unused;
    *number(buffers, 0) = model_advance(*number(buffers, 0), 1);
}

static void cell(void *buffers[], void *grain) {
    *number(buffers, 3) = model_cell(*number(buffers, 0), *number(buffers, 1), *number(buffers, 2), *(unsigned *)grain);
}

static struct starpu_codelet advance_codelet = {.cpu_funcs = {advance}, .nbuffers = 1, .modes = {STARPU_RW}};
static struct starpu_codelet cell_codelet = {
    .cpu_funcs = {cell}, .nbuffers = 4, .modes = {STARPU_R, STARPU_R, STARPU_R, STARPU_RW}};

static starpu_data_handle_t register_number(uint32_t *where) {
    starpu_data_handle_t handle;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)where, sizeof *where);
    return handle;
}

static void run_advances(trial *t, size_t launches, bool wait_for_each) {
    alignas(64) uint32_t x = 0;
    starpu_data_handle_t handle = register_number(&x);
    for (uint32_t model = 0; trial_next(t); check_chain(&model, t->count * launches, x)) {
        trial_start();
        for (size_t i = 0; i < t->count * launches; i++) {
            submit(&advance_codelet, &handle, NULL, 0);
            if (wait_for_each) starpu_task_wait_for_all();
        }
        starpu_task_wait_for_all();
        trial_stop(t->count * launches);
    }
    starpu_data_unregister(handle);
}

static void run_chain(trial *t) { run_advances(t, ROUND, false); }
static void run_round_trip(trial *t) { run_advances(t, 1, true); }

static void run_tasks(trial *t) {
    pattern graph;
    alignas(64) uint32_t cells[MAX_TASKS * LINE];
    starpu_data_handle_t handles[MAX_TASKS] = {0};
    pattern_create(&graph, t);
    for (size_t i = 0; i < graph.cell_count; i++) {
        cells[i * LINE] = graph.model[i];
        handles[i] = register_number(&cells[i * LINE]);
    }
    for (; trial_next(t); pattern_check(&graph, t->count, cells, LINE)) {
        trial_start();
        for (size_t i = 0; i < t->count * graph.task_count; i++) {
            const task *k = &graph.tasks[i % graph.task_count];
            starpu_data_handle_t used[] = {handles[k->in[0]], handles[k->in[1]], handles[k->in[2]], handles[k->out]};
            submit(&cell_codelet, used, &graph.grain, 0);
        }
        starpu_task_wait_for_all();
        trial_stop(t->count * graph.task_count);
    }
    for (size_t i = 0; i < graph.cell_count; i++) starpu_data_unregister(handles[i]);
}

int main(void) {
    static const work WORKS[] = {{"chain", run_chain}, {"round-trip", run_round_trip}, {"tasks", run_tasks}, {0}};
    return serve_with_starpu(WORKS, true);
}
