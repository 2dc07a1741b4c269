#include "sluice/rig.h"

#include <stdlib.h>
#include <string.h>

static slc_context *create_context(void) {
    slc_context *context;
    const char *selector = getenv("ONEAPI_DEVICE_SELECTOR");
    slc_context_options options = {.discrete_cpus = selector && strcmp(selector, "cpu:1") == 0};
    slc_status status = slc_context_create(&options, &context);
    if (status == SLC_NO_DEVICE) trial_skip("%s", slc_last_error());
    MUST(status);
    return context;
}

static void open_with(rig *s, const trial *t, bool fuses) {
    setenv("SLUICE_FUSE", fuses ? "1" : "0", 1);
    const char *off = trial_form_is(t, "unbatched") ? "SLUICE_BATCH_SIZE" : NULL;
    if (trial_form_is(t, "unreplayed")) off = "SLUICE_REPLAY";
    if (off) setenv(off, trial_form_is(t, "unbatched") ? "1" : "0", 1);
    *s = (rig){.context = create_context()};
    if (off) unsetenv(off);
    s->device = slc_device_at(s->context, 0);
    s->queue = rig_queue(s);
    trial_device(slc_device_describe(s->device)->name);
}

void rig_open(rig *s, const trial *t) { open_with(s, t, trial_form_is(t, "fused")); }

void rig_open_for_program(rig *s, const trial *t) {
    open_with(s, t, !trial_form_is(t, "unfused") && !trial_form_is(t, "by-hand"));
}

void rig_close(rig *s) {
    static slc_context *previous; /* kept until the next has closed, so that a GPU's driver starts only once */
    MUST(slc_queue_wait(s->queue));
    while (s->owned_count) MUST(slc_release(s->owned[--s->owned_count]));
    free(s->owned);
    MUST(slc_release(previous));
    previous = slc_device_describe(s->device)->is_gpu ? s->context : NULL;
    if (!previous) MUST(slc_release(s->context));
}

void *rig_own(rig *s, void *handle) {
    if (s->owned_count == s->owned_capacity) {
        void **grown = realloc(s->owned, (s->owned_capacity = 2 * s->owned_capacity + 16) * sizeof *grown);
        if (!grown) trial_fail("out of memory");
        s->owned = grown;
    }
    return s->owned[s->owned_count++] = handle;
}

slc_queue *rig_queue(rig *s) {
    slc_queue *queue;
    MUST(slc_queue_create(s->device, 0, &queue));
    return rig_own(s, queue);
}

slc_program *rig_program(rig *s, const slc_source *source) {
    slc_program *program;
    MUST(slc_program_create(s->context, source, 1, &program));
    return rig_own(s, program);
}

slc_kernel *rig_kernel_of(rig *s, slc_program *program, const char *name) {
    slc_kernel *kernel;
    MUST(slc_program_kernel(program, name, &kernel));
    MUST(slc_kernel_build(kernel, s->device, NULL));
    return rig_own(s, kernel);
}

slc_kernel *rig_kernel(rig *s, const char *name) {
    if (!s->program) s->program = rig_program(s, &(slc_source){.path = SOURCE_ROOT "/bench/common/kernels.cl"});
    return rig_kernel_of(s, s->program, name);
}

slc_buffer *rig_buffer(rig *s, size_t size, const void *initial) {
    slc_buffer *buffer;
    MUST(slc_buffer_create(s->context, size, initial, &buffer));
    if (initial)
        MUST(slc_prefetch(s->queue, buffer, 0, size, NULL));
    else
        MUST(slc_fill(s->queue, slc_in(buffer, 0), size, &(uint32_t){0}, sizeof(uint32_t), NULL));
    return rig_own(s, buffer);
}

void rig_read(slc_buffer *buffer, void *to, size_t size) {
    void *mapped;
    MUST(slc_map(buffer, SLC_READ, 0, size, &mapped));
    memcpy(to, mapped, size);
    MUST(slc_unmap(buffer, mapped));
}

uint32_t rig_read_number(slc_buffer *buffer) {
    uint32_t number;
    rig_read(buffer, &number, sizeof number);
    return number;
}

slc_graph *rig_record(rig *s) {
    slc_graph *graph;
    MUST(slc_graph_create(s->device, &graph));
    MUST(slc_graph_record(graph, s->queue));
    return graph;
}

slc_plan *rig_finalize(slc_graph *graph, const trial *t) {
    slc_plan *plan;
    const char *lanes = strchr(t->form, '=');
    slc_plan_options options = {.profiling = trial_form_is(t, "profiling"),
                                .lanes = lanes ? (uint32_t)strtoul(lanes + 1, NULL, 10) : 0};
    MUST(slc_graph_stop(graph));
    MUST(slc_graph_finalize(graph, &options, &plan));
    return plan;
}

void rig_start(rig *s) {
    MUST(slc_queue_wait(s->queue));
    for (slc_counter counter = 0; counter <= SLC_FUSED_COMMANDS; counter++)
        s->counters[counter] = slc_device_counter(s->device, counter);
    trial_start();
}

double rig_counted(const rig *s, slc_counter counter) {
    return (double)(slc_device_counter(s->device, counter) - s->counters[counter]);
}

void rig_stop(rig *s, double units) {
    MUST(slc_queue_wait(s->queue));
    trial_stop(units);
    double commands = rig_counted(s, SLC_COMMANDS), events = rig_counted(s, SLC_NATIVE_EVENTS);
    trial_note("replayed %", 100 * rig_counted(s, SLC_REPLAYED_COMMANDS) / commands);
    if (rig_counted(s, SLC_REPEATED_COMMANDS) > 0)
        trial_note("repeated %", 100 * rig_counted(s, SLC_REPEATED_COMMANDS) / commands);
    if (rig_counted(s, SLC_FUSED_COMMANDS) > 0)
        trial_note("fused %", 100 * rig_counted(s, SLC_FUSED_COMMANDS) / commands);
    trial_note("batch", commands / rig_counted(s, SLC_SUBMISSIONS));
    if (events > 0) trial_note("events/command", events / commands);
}
