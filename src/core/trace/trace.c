#include "core/trace/trace_records.h"

#include "base/hash.h"
#include "core/objects/batch.h"
#include "core/objects/queue.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ARROWS = 16 }; /* to one command, since a barrier may follow thousands */

/* ---- Opening and closing ---- */

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER; /* owns the list; taken before a trace's lock */
static list open_traces = {&open_traces, &open_traces};
static atomic_uint opening_forks; /* `process_forks` when the latest was opened */

/* For programs that never release their context. A child of a fork leaves its parent's traces alone. */
__attribute__((destructor)) static void flush_open_traces(void) {
    if (opening_forks != process_forks) return;
    pthread_mutex_lock(&open_lock);
    LIST_EACH(link, &open_traces) trace_flush(CONTAINER(link, trace, link));
    pthread_mutex_unlock(&open_lock);
}

/* The variable names one file for all: %p is the process's id, and later contexts add .2, .3... to its stem. */
static void expand_path(const char *given, text *path) {
    static atomic_uint contexts;
    unsigned number = atomic_fetch_add(&contexts, 1) + 1;
    const char *extension = strrchr(given, '.');
    if (!extension || strchr(extension, '/')) extension = given + strlen(given);
    for (const char *at = given;; at++) {
        if (at == extension && number > 1) text_format(path, ".%u", number);
        if (!*at) return;
        bool is_id = at[0] == '%' && at[1] == 'p';
        if (is_id)
            text_format(path, "%ld", (long)getpid());
        else
            text_add_bytes(path, at, 1);
        at += is_id;
    }
}

static slc_status open_file(const char *given, FILE **file) {
    const char *variable = given ? NULL : getenv("SLUICE_TRACE");
    text path = {0};
    if (given) text_add(&path, given);
    if (variable && *variable) expand_path(variable, &path);
    slc_status status = path.failed ? fail_no_memory() : SLC_OK;
    *file = !status && path.size ? fopen(path.data, "we") : NULL;
    if (!status && path.size && !*file)
        status = fail(SLC_IO_FAILED, "%s: cannot write %s: %s", given ? "options.trace_file" : "SLUICE_TRACE",
                      path.data, strerror(errno));
    text_free(&path);
    return status;
}

slc_status trace_open(slc_context *context, const char *path, size_t limit, trace **opened) {
    FILE *file;
    slc_status status = open_file(path, &file);
    if (status || !file) return status;
    trace *made = malloc(sizeof *made);
    if (!made) {
        fclose(file);
        return fail_no_memory();
    }
    *made = (trace){.context = context,
                    .file = file,
                    .forks = process_forks,
                    .began = clock_now(),
                    .limit = limit,
                    .is_changed = true};
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_lock(&open_lock);
    opening_forks = process_forks;
    list_append(&open_traces, &made->link);
    pthread_mutex_unlock(&open_lock);
    *opened = made;
    return SLC_OK;
}

slc_status trace_flush(trace *of) {
    if (of->forks != process_forks) return SLC_OK;
    slc_status status = SLC_OK;
    pthread_mutex_lock(&of->lock);
    /* A pipe cannot start again, and keeps what it was given first. */
    if (of->is_changed && (!of->is_written || (!ftruncate(fileno(of->file), 0) && !fseek(of->file, 0, SEEK_SET)))) {
        clearerr(of->file);
        trace_write(of);
        if (fflush(of->file) || ferror(of->file))
            status = fail(SLC_IO_FAILED, "its trace is cut short: %s", strerror(errno));
    }
    of->is_written = true;
    of->is_changed = false;
    pthread_mutex_unlock(&of->lock);
    return status;
}

void trace_close(trace *closing) {
    if (!closing) return;
    trace_flush(closing);
    pthread_mutex_lock(&open_lock);
    list_remove(&closing->link);
    pthread_mutex_unlock(&open_lock);
    fclose(closing->file);
    for (size_t i = 0; i < closing->buffers.count; i++) {
        vector_free(&closing->buffers.items[i].writes);
        vector_free(&closing->buffers.items[i].unused);
        free(closing->buffers.items[i].samples);
    }
    for (size_t i = 0; i < closing->names.count; i++) free(closing->names.items[i]);
    table_free(&closing->name_indexes);
    void *arrays[] = {closing->commands.items, closing->arrows.items,  closing->members.items, closing->batches.items,
                      closing->waits.items,    closing->buffers.items, closing->names.items};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
    pthread_mutex_destroy(&closing->lock);
    free(closing);
}

/* ---- Recording ---- */

static void enter(trace *into) {
    pthread_mutex_lock(&into->lock);
    into->is_changed = true;
}

static void leave(trace *from) { pthread_mutex_unlock(&from->lock); }

const char *trace_keep_name(trace *in, const char *name) {
    if (!name) return NULL;
    uint64_t key = hash_bytes(0, name, strlen(name));
    uint32_t *index;
    while ((index = table_at(&in->name_indexes, key++)) && *index != TABLE_NEW)
        if (!strcmp(in->names.items[*index], name)) return in->names.items[*index];
    char *copy = index && vector_reserve(&in->names, 1) ? strdup(name) : NULL;
    if (!copy) return "?";
    *index = (uint32_t)in->names.count;
    return vector_put(&in->names, copy);
}

void trace_add_arrow(trace *into, uint32_t earlier) {
    size_t first = vector_last(&into->commands).first_arrow;
    if (!earlier || earlier == into->commands.count || into->arrows.count - first == MAX_ARROWS) return;
    for (size_t i = first; i < into->arrows.count; i++)
        if (into->arrows.items[i] == earlier) return;
    (void)vector_push(&into->arrows, earlier);
}

static uint64_t bytes_moved(const operation *by) {
    if (by->kind == OPERATION_COPY) return by->copy.aliased ? 0 : by->copy.row_size * by->copy.rows;
    return by->kind == OPERATION_FILL ? by->fill.size : 0;
}

static void record_command(trace *into, command *accepted) {
    const operation *does = &accepted->operation;
    traced_command made = {.name = trace_keep_name(into, command_kind_name(accepted->kind, does)),
                           .label = trace_keep_name(into, accepted->label),
                           .submitted = clock_now(),
                           .queue = accepted->queue ? accepted->queue->id : 0,
                           .bytes = bytes_moved(does),
                           .first_arrow = (uint32_t)into->arrows.count,
                           .nodes = does->kind == OPERATION_WORK ? does->work.nodes->count : 0,
                           .kind = accepted->kind,
                           .device = accepted->device ? (uint8_t)accepted->device->index : ON_HOST,
                           .is_to_host = accepted->memory == HOST_MEMORY};
    vector_put(&into->commands, made);
    accepted->traced = (uint32_t)into->commands.count;
    for (const edge *each = accepted->in; each; each = each->next_in)
        if (each->from) trace_add_arrow(into, each->from->traced);
    trace_note_uses(into, accepted);
}

void trace_accept(trace *into, command *accepted) {
    if (accepted->traced) return;
    enter(into);
    if (!into->dropped && into->commands.count < into->limit && vector_reserve(&into->commands, 1))
        record_command(into, accepted);
    else
        into->dropped++;
    leave(into);
}

void trace_start(trace *into, command *started) {
    enter(into);
    if (started->kind == COMMAND_MAPPING) trace_sample_mapping(into, started);
    traced(into, started->traced)->started = clock_now();
    leave(into);
}

void trace_end(trace *into, command *ending) {
    enter(into);
    traced_command *record = traced(into, ending->traced);
    record->has_ended = true;
    record->status = ending->outcome.status;
    record->fusion = atomic_load_explicit(&ending->operation.fusion, memory_order_relaxed);
    if (!ending->batch) {
        record->ended = clock_now();
        if (ending->kind == COMMAND_MAPPING) trace_compare_mapping(into, ending);
    } else if (record->batch) {
        const slc_times *times = &ending->batch->times[ending->index];
        record->started = ending->started ? *ending->started : times->started;
        record->ended = ending->ended ? *ending->ended : times->ended;
    }
    leave(into);
}

void trace_batch(trace *into, const batch *sent, uint64_t began) {
    uint32_t count = sent->job.work.count;
    enter(into);
    bool is_whole = vector_reserve(&into->batches, 1) && vector_reserve(&into->members, count);
    for (uint32_t i = 0; i < count && is_whole; i++) is_whole = batch_command(sent, i)->traced;
    if (is_whole) {
        traced_batch made = {.began = began,
                             .sent = clock_now(),
                             .first_member = (uint32_t)into->members.count,
                             .count = count,
                             .device = (uint8_t)sent->device->index,
                             .closed_by = sent->closed_by,
                             .obstacle = sent->obstacle,
                             .is_plan = sent->job.work.nodes[0]->kind == OPERATION_WORK};
        vector_put(&into->batches, made);
        for (uint32_t i = 0; i < count; i++) {
            vector_put(&into->members, batch_command(sent, i)->traced);
            traced(into, vector_last(&into->members))->batch = (uint32_t)into->batches.count;
        }
    }
    leave(into);
}

void trace_wait(trace *into, const char *name, uint64_t since) {
    enter(into);
    if (!into->dropped && into->waits.count < into->limit)
        (void)vector_push(&into->waits, ((traced_wait){name, this_thread()->id, since, clock_now()}));
    leave(into);
}
