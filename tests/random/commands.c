/* Turns an action into the command that it stands for. */
#include "runner.h"
#include "simulated/simulated.h"

#include <time.h>

const char stir_source[] =
    "#define STIR(name, factor) \\\n"
    "kernel void name(global const uchar *in, global uchar *out, uint k, uint in_size, uint in_rows, \\\n"
    "                 uint in_pitch, uint out_pitch, uint discards) { \\\n"
    "    uint column = (uint)get_global_id(0), row = (uint)get_global_id(1), at = row * out_pitch + column; \\\n"
    "    uint sum = in[row % in_rows * in_pitch + column % in_size] + k + column + 3 * row; \\\n"
    "    if (!discards) sum += out[at] * factor; \\\n"
    "    out[at] = (uchar)sum; \\\n"
    "}\n"
    "STIR(stir_0, 13u)\n"
    "STIR(stir_1, 31u)\n";

/* The third argument of a task or function kernel. */
typedef struct task_data {
    action command;
    runner *run;
    uint64_t gate_openings; /* when it was submitted */
} task_data;

static task_data task_data_of(const slc_call *call) {
    task_data given;
    memcpy(&given, call->args[2], sizeof given);
    /* Tiny commands would otherwise run in order by themselves, whatever edges were missing. */
    if (given.command.k % 8 == 0) nanosleep(&(struct timespec){0, 100000}, NULL);
    return given;
}

int stir_items(const slc_call *call) {
    action command = task_data_of(call).command;
    for (size_t row = call->begin[1]; row < call->end[1]; row++)
        stir_row(&command, call->args[0], call->args[1], row, call->begin[0], call->end[0]);
    return command.fails;
}

static int stir_task(const slc_call *call) {
    task_data given = task_data_of(call);
    if (given.command.gated) {
        pthread_mutex_lock(&given.run->gate_lock);
        while (given.run->gate_openings == given.gate_openings)
            pthread_cond_wait(&given.run->gate_opened, &given.run->gate_lock);
        pthread_mutex_unlock(&given.run->gate_lock);
    }
    for (size_t row = 0; row < given.command.out.rows; row++)
        stir_row(&given.command, call->args[0], call->args[1], row, 0, given.command.columns);
    return given.command.fails;
}

typedef struct stream_work {
    action command;
    void *in, *out;
} stream_work;

static void stir_on_device(const void *data) {
    const stream_work *given = data;
    for (size_t row = 0; row < given->command.out.rows; row++)
        stir_row(&given->command, given->in, given->out, row, 0, given->command.columns);
}

/* A native task of the simulated back end, which only puts the work on its stream. */
static int stir_on_stream(const slc_call *call) {
    stream_work work = {task_data_of(call).command, call->args[0], call->args[1]};
    simulated_stream *stream = call->stream;
    CHECK(stream->add(stream, stir_on_device, &work, sizeof work));
    return work.command.fails;
}

size_t offset_in_buffer(const runner *run, region where) {
    return where.offset + (where.store < SHARED_BUFFERS ? run->thread * WINDOW : 0);
}

static slc_arg argument(const runner *run, region where, slc_access access) {
    if (where.store == POINTER) return slc_pointer(run->pointer + where.offset);
    return slc_tile(run->buffers[where.store], access, offset_in_buffer(run, where), where.size,
                    where.pitch ? where.rows : 0, where.pitch);
}

slc_arg out_argument(const runner *run, const action *command) {
    return argument(run, command->out, command->discards ? SLC_DISCARD : SLC_WRITE);
}

slc_range range_of_items(const action *command) { return slc_range2(command->columns, command->out.rows); }

static slc_place place(const runner *run, region where, const uint8_t *plain) {
    if (where.store < POINTER) return slc_in(run->buffers[where.store], offset_in_buffer(run, where));
    return slc_at((where.store == POINTER ? run->pointer : plain) + where.offset);
}

static slc_status submit_stir(runner *run, slc_queue *queue, const action *command, slc_submit *submit) {
    slc_arg in = argument(run, command->in, SLC_READ), out = out_argument(run, command);
    slc_range items = range_of_items(command);
    /* Only on the cpu back end can C code reach a device's memory. */
    bool runs_c = command->queue >= IN_ORDER_THERE || on_backend("cpu");
    if (command->kind == LAUNCH || (command->kind == FUNCTION_KERNEL && !runs_c && !command->fails))
        return slc_launch(queue, run->shared->stirs[command->variant % 2], items,
                          SLC_ARGS(in, out, slc_i32(command->k), slc_i32(command->in.size), slc_i32(command->in.rows),
                                   slc_i32(command->in.pitch), slc_i32(command->out.pitch), slc_i32(command->discards)),
                          submit->event || submit->after || submit->cleanup.function ? submit : NULL);
    task_data given = {*command, run, run->gate_openings};
    slc_arg args[] = {in, out, slc_bytes(&given, sizeof given)};
    bool has_stream = command->kind == NATIVE_TASK && !runs_c && on_backend("simulated");
    if (command->kind == HOST_TASK || !(runs_c || has_stream)) return slc_host_task(queue, stir_task, args, 3, submit);
    if (command->kind == FUNCTION_KERNEL) return slc_launch(queue, run->shared->stir_function, items, args, 3, submit);
    if (command->variant < 3) submit->flags = SLC_CAPTURABLE;
    return slc_native_task(queue, has_stream ? stir_on_stream : stir_task, args, 3, submit);
}

static slc_status submit_other(runner *run, slc_queue *queue, const action *command, const slc_submit *submit,
                               uint8_t *plain_target) {
    region in = command->in, out = command->out;
    slc_place from = place(run, in, run->expected.bytes[PLAIN]), to = place(run, out, plain_target);
    uint8_t pattern[16];
    switch (command->kind) {
    case COPY:
        if (!out.pitch) return slc_copy(queue, to, from, out.size, submit);
        return slc_copy_2d(queue, to, out.pitch, from, in.pitch, out.size, out.rows, submit);
    case FILL:
        for (size_t n = 0; n < sizeof pattern; n++) pattern[n] = pattern_byte(command, n);
        return slc_fill(queue, to, out.size, pattern, command->variant, submit);
    case PREFETCH: return slc_prefetch(queue, from.buffer, from.offset, in.size, submit);
    case REDUCE: return slc_reduce(queue, operation_of(command), SLC_U32, to, from, in.size / 4, submit);
    case REPLAY: return slc_replay(queue, run->plans[command->plan], submit);
    default: return slc_barrier(queue, submit);
    }
}

static void count_cleanup(void *data) { ((runner *)data)->cleanups_due--; }

bool submit_command(runner *run, slc_queue *queue, const action *command, slc_submit *submit, uint8_t *plain_target) {
    bool cleans_up = command->k % 32 == 1;
    if (cleans_up) submit->cleanup = (slc_cleanup){count_cleanup, run};
    run->cleanups_due += cleans_up;
    slc_status status = command->kind <= NATIVE_TASK ? submit_stir(run, queue, command, submit)
                                                     : submit_other(run, queue, command, submit, plain_target);
    return expect_status(run, "the submit", status, SLC_OK);
}

void run_command(runner *run, const action *command) {
    if (command->kind == REPLAY && !run->plans[command->plan]) return;
    if (!run->pointer && (command->in.store == POINTER || command->out.store == POINTER)) return;
    download *target = NULL;
    if (command->out.store == PLAIN) {
        target = malloc(sizeof *target);
        CHECK(target);
        *target = (download){.position = run->position, .next = run->downloads};
        run->downloads = target;
    }
    slc_event *made = NULL;
    slc_submit submit = {.event = command->event == NO_SLOT ? NULL : &made};
    if (command->after != NO_SLOT && run->events[command->after])
        submit.after = &run->events[command->after], submit.after_count = 1;
    if (!submit_command(run, run->queues[command->queue], command, &submit, target ? target->found : NULL)) return;
    if (made) {
        slc_release(run->events[command->event]);
        run->events[command->event] = made;
    }
    const recording *plan = &run->planned[command->plan];
    slc_status status = command->kind == REPLAY
                            ? model_run(&run->expected, command, plan->nodes, plan->count, NULL)
                            : model_run(&run->expected, command, command, 1, target ? target->expected : NULL);
    run->result.skipped += status == SLC_SKIPPED;
}
