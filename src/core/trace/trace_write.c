/* Writes a trace in the JSON trace event format, which Perfetto loads and `sluice report` reads.
 * A viewer wants the slices of one track to nest, so those that overlap are dealt into rows. */
#include "core/trace/trace_records.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>

/* The groups of tracks, which the format calls processes. Each device has its own. */
enum { GROUP_QUEUES = 1, GROUP_THREADS, GROUP_HOST, GROUP_DEVICES };
enum { INSTANT = 10 /* ns that a slice lasts at least, so that an arrow can find it */ };

typedef enum shelf { SHELF_COMMANDS, SHELF_TRANSFERS, SHELF_BATCHES, SHELF_HANDOVERS, SHELF_KINDS } shelf;

typedef struct slice {
    uint64_t start, end;
    uint32_t group, shelf, track;
} slice;

typedef struct writer {
    trace *from;
    FILE *file;
    slice *commands, *batches, *handovers; /* by their records; those in no group are left out */
    uint64_t arrow_count;
} writer;

/* ---- JSON ---- */

static void put_string(FILE *file, const char *value) {
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)value; *at;) {
        size_t length = utf8_length(at);
        if (!length || *at < ' ')
            fprintf(file, "\\u%04x", length ? *at : 0xfffd);
        else if (*at == '"' || *at == '\\')
            fprintf(file, "\\%c", *at);
        else
            fwrite(at, 1, length, file);
        at += length ? length : 1;
    }
    fputc('"', file);
}

static void put_text(FILE *file, const char *key, const char *value) {
    fprintf(file, ",\"%s\":", key);
    put_string(file, value);
}

static void put_number(FILE *file, const char *key, uint64_t value) { fprintf(file, ",\"%s\":%" PRIu64, key, value); }

/* In microseconds, and without %f, whose point depends on the locale. */
static void put_time(FILE *file, const char *key, uint64_t nanoseconds) {
    fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / 1000, nanoseconds % 1000);
}

static void begin_event(const writer *out, char phase, const char *category, const char *name, const slice *at) {
    fprintf(out->file, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%u,\"tid\":%u", phase, category, at->group, at->track);
    put_text(out->file, "name", name);
    if (phase != 'M') put_time(out->file, "ts", at->start - out->from->began + (phase != 'X'));
    if (phase == 'X') put_time(out->file, "dur", at->end - at->start);
}

static void put_name(const writer *out, const char *kind, uint32_t group, uint32_t track, const char *name) {
    begin_event(out, 'M', "", kind, &(slice){.group = group, .track = track});
    fputs(",\"args\":{\"name\":", out->file);
    put_string(out->file, name);
    fputs("}}", out->file);
}

/* ---- Times ---- */

static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

static bool is_replay(const traced_batch *of) { return of->is_plan || of->obstacle == OBSTACLE_NONE; }

static traced_command *member(const trace *in, const traced_batch *of, size_t index) {
    return traced(in, in->members.items[of->first_member + index]);
}

/* Alike for the same kernel on the same device. Names are kept once, so their addresses tell them apart. */
static uint64_t key_of(const traced_command *of) { return (uint64_t)(uintptr_t)of->name << 8 | of->device; }

/* `known` has, by key, the latest command that ran on its own. */
static double weight_of(const trace *in, const index_table *known, const traced_command *of) {
    enum { USUAL = 1000 };
    if (of->kind == COMMAND_BARRIER || of->kind == COMMAND_PREFETCH) return 0;
    const uint32_t *latest = table_find(known, key_of(of));
    return latest ? (double)(traced(in, *latest)->ended - traced(in, *latest)->started) : USUAL;
}

/* Shares an interval out among `count` of a batch's commands, by what each took when it last ran on its own. */
static void share_out(const trace *in, const traced_batch *of, size_t first, size_t count, uint64_t end,
                      const index_table *known) {
    uint64_t start = member(in, of, first)->started;
    double whole = 0, done = 0;
    for (size_t i = first; i < first + count; i++) whole += weight_of(in, known, member(in, of, i));
    for (size_t i = first; start && end > start && whole > 0 && i < first + count; i++) {
        traced_command *part = member(in, of, i);
        part->started = start + (uint64_t)((double)(end - start) * done / whole);
        done += weight_of(in, known, part);
        part->ended = start + (uint64_t)((double)(end - start) * done / whole);
        part->is_estimated = true;
    }
}

/* A driver times a replay only as a whole, and a pool times fused launches as the first of them. */
static void estimate_replays(const writer *out) {
    index_table known = {0};
    const trace *in = out->from;
    for (const traced_batch *each = in->batches.items; each < in->batches.items + in->batches.count; each++) {
        bool is_opaque = !each->obstacle && device_has_lanes(&in->context->devices[each->device]);
        if (is_opaque) share_out(in, each, 0, each->count, member(in, each, each->count - 1)->ended, &known);
        for (size_t i = 0, count; !is_opaque && i < each->count; i += count) {
            const traced_command *part = member(in, each, i);
            for (count = 1; i + count < each->count && member(in, each, i + count)->kind == COMMAND_LAUNCH &&
                            member(in, each, i + count)->fusion == FUSION_JOINED;)
                count++;
            if (count > 1) share_out(in, each, i, count, part->ended, &known);
            uint32_t *latest =
                count == 1 && part->started && part->ended > part->started ? table_at(&known, key_of(part)) : NULL;
            if (latest) *latest = in->members.items[each->first_member + i];
        }
    }
    table_free(&known);
}

static size_t arrows_end(const trace *in, size_t index) {
    return index + 1 < in->commands.count ? in->commands.items[index + 1].first_arrow : in->arrows.count;
}

/* A device's clock is matched to the host's only to within some microseconds, so each slice is moved
 * up to where it can have been. One with no times stands where it became free to run. */
static void place_command(const writer *out, size_t index) {
    const trace *in = out->from;
    const traced_command *of = &in->commands.items[index];
    if (!of->has_ended || (of->device != ON_HOST && !of->batch)) return;
    uint64_t start = later(of->started, of->submitted + INSTANT);
    if (of->batch) start = later(start, in->batches.items[of->batch - 1].began);
    for (size_t i = of->first_arrow; i < arrows_end(in, index); i++) {
        const slice *earlier = &out->commands[in->arrows.items[i] - 1];
        start = later(start, of->started && of->device == ON_HOST ? earlier->start + INSTANT : earlier->end);
    }
    uint64_t length = of->started && of->ended > of->started ? of->ended - of->started : 0;
    out->commands[index] =
        (slice){start, start + later(length, INSTANT), of->device == ON_HOST ? GROUP_HOST : GROUP_DEVICES + of->device,
                of->kind == COMMAND_TRANSFER ? SHELF_TRANSFERS : SHELF_COMMANDS, 0};
}

static void place_batch(const writer *out, size_t index) {
    const traced_batch *of = &out->from->batches.items[index];
    slice whole = {UINT64_MAX, 0, GROUP_DEVICES + of->device, SHELF_BATCHES, 0};
    for (size_t i = 0; i < of->count; i++) {
        const slice *part = &out->commands[out->from->members.items[of->first_member + i] - 1];
        if (part->group && part->start < whole.start) whole.start = part->start;
        whole.end = later(whole.end, part->end);
    }
    if (whole.end) out->batches[index] = whole;
    if (device_has_lanes(&out->from->context->devices[of->device]))
        out->handovers[index] =
            (slice){of->began, later(of->sent, of->began + INSTANT), whole.group, SHELF_HANDOVERS, 0};
}

/* ---- Tracks. No two have the same number, whatever their groups. ---- */

static int compare_slices(const void *first, const void *second) {
    const slice *a = *(slice *const *)first, *b = *(slice *const *)second;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    if (a->shelf != b->shelf) return a->shelf < b->shelf ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

static void name_row(const writer *out, const slice *first, size_t row) {
    static const char *const SHELVES[SHELF_KINDS] = {"commands", "transfers", "batches", "hand-overs"};
    const char *stem = first->group == GROUP_QUEUES ? "queue" : first->group == GROUP_THREADS ? "thread" : NULL;
    char name[48];
    if (stem)
        snprintf(name, sizeof name, "%s %u", stem, first->shelf);
    else
        snprintf(name, sizeof name, row ? "%s %zu" : "%s", SHELVES[first->shelf], row + 1);
    put_name(out, "thread_name", first->group, first->track, name);
}

static bool deal_into_rows(const writer *out, slice *all, size_t count) {
    slice **sorted = malloc((count + 1) * sizeof *sorted);
    VECTOR(const slice *) rows = {0}; /* the last slice of each */
    if (!sorted) return false;
    for (size_t i = 0; i < count; i++) sorted[i] = &all[i];
    qsort(sorted, count, sizeof *sorted, compare_slices);
    uint32_t tracks = GROUP_DEVICES + BACKEND_MAX_DEVICES; /* a viewer takes a group's own number for its main thread */
    size_t dealt = 0;
    for (; dealt < count && vector_reserve(&rows, 1); dealt++) {
        slice *next = sorted[dealt];
        if (!next->group) continue;
        if (rows.count && (rows.items[0]->group != next->group || rows.items[0]->shelf != next->shelf)) rows.count = 0;
        size_t row = 0;
        while (row < rows.count && rows.items[row]->end > next->start) row++;
        next->track = row < rows.count ? rows.items[row]->track : ++tracks;
        if (row == rows.count) name_row(out, next, rows.count++);
        rows.items[row] = next;
    }
    vector_free(&rows);
    free(sorted);
    return dealt == count;
}

static void name_groups(const writer *out) {
    const slc_context *context = out->from->context;
    put_name(out, "process_name", GROUP_QUEUES, 0, "queues");
    put_name(out, "process_name", GROUP_THREADS, 0, "waits");
    put_name(out, "process_name", GROUP_HOST, 0, "host");
    for (uint32_t i = 0; i < context->device_count; i++) {
        const slc_device_info *info = &context->devices[i].native->info;
        char name[320];
        snprintf(name, sizeof name, "%s:%u %s", info->backend, info->index, info->name);
        put_name(out, "process_name", GROUP_DEVICES + i, 0, name);
    }
}

/* ---- Events ---- */

static const char *why_direct(const traced_batch *of) {
    static const char *const OBSTACLES[] = {
        [OBSTACLE_OFF] = "off",         [OBSTACLE_DEVICE] = "device",   [OBSTACLE_ALONE] = "alone",
        [OBSTACLE_BLOCKS] = "blocking", [OBSTACLE_TIMES] = "profiling", [OBSTACLE_SKIPPED] = "skipped",
        [OBSTACLE_STREAM] = "stream",   [OBSTACLE_TASK] = "task",       [OBSTACLE_UNSEEN] = "new",
        [OBSTACLE_UNBUILT] = "unbuilt", [OBSTACLE_REFUSED] = "refused"};
    bool is_cut_short = of->obstacle == OBSTACLE_ALONE || of->obstacle == OBSTACLE_UNSEEN;
    return is_cut_short && of->closed_by == CLOSE_STALLED ? "paused" : OBSTACLES[of->obstacle];
}

static const char *title_of(const traced_command *of) { return of->label ? of->label : of->name; }

static void put_buffer(const writer *out, uint32_t number) {
    const traced_buffer *of = &out->from->buffers.items[number - 1];
    put_number(out->file, "buffer", number);
    put_number(out->file, "buffer_size", of->size);
    if (of->name) put_text(out->file, "buffer_name", of->name);
}

static void put_transfer(const writer *out, const traced_command *of) {
    static const char *const WASTES[] = {"", "unread", "only stored", "all changed"};
    const char *cause = of->cause == CAUSE_EVICTION ? "eviction" : "release";
    put_text(out->file, "to", of->is_to_host ? "host" : "device");
    put_text(out->file, "cause", of->consumer ? title_of(traced(out->from, of->consumer)) : cause);
    if (!of->waste) return;
    put_text(out->file, "waste", WASTES[of->waste]);
    put_text(out->file, "overwritten_by", title_of(traced(out->from, of->waster)));
}

/* The arrow from its submit has an id above 2^32: Perfetto numbers the others from zero, in the same space. */
static void put_command(const writer *out, uint32_t number, const slice *submit) {
    const trace *in = out->from;
    const traced_command *of = traced(in, number);
    const slice *ran = &out->commands[number - 1];
    FILE *file = out->file;
    if (submit->group) {
        begin_event(out, 'X', "submit", title_of(of), submit);
        if (ran->group) fprintf(file, ",\"bind_id\":\"0x1%08x\",\"flow_out\":true", number);
        fputc('}', file);
    }
    if (!ran->group) return;
    const char *kind = command_kind_name(of->kind, &(operation){.kind = OPERATION_NONE});
    begin_event(out, 'X', kind, title_of(of), ran);
    if (submit->group) fprintf(file, ",\"bind_id\":\"0x1%08x\",\"flow_in\":true", number);
    fprintf(file, ",\"args\":{\"command\":%u", number);
    if (of->label && of->kind == COMMAND_LAUNCH) put_text(file, "kernel", of->name);
    if (of->queue) put_number(file, "queue", of->queue);
    if (of->batch) put_number(file, "batch", of->batch);
    if (of->nodes) put_number(file, "nodes", of->nodes);
    if (of->bytes) put_number(file, "bytes", of->bytes);
    if (of->buffer) put_buffer(out, of->buffer);
    if (of->kind == COMMAND_TRANSFER) put_transfer(out, of);
    if (of->status) put_text(file, "status", slc_status_name(of->status));
    const traced_batch *its = of->batch ? &in->batches.items[of->batch - 1] : NULL;
    if (its && !is_replay(its)) put_text(file, "direct", why_direct(its));
    if (of->fusion) put_text(file, "fusion", fusion_verdict_name(of->fusion));
    fprintf(file, "%s%s}}", its && is_replay(its) ? ",\"replayed\":true" : "",
            of->is_estimated ? ",\"estimated\":true" : "");
}

static void put_arrows(writer *out, size_t index) {
    const slice *to = &out->commands[index];
    for (size_t i = out->from->commands.items[index].first_arrow; to->group && i < arrows_end(out->from, index); i++) {
        const slice *from = &out->commands[out->from->arrows.items[i] - 1];
        if (!from->group) continue;
        begin_event(out, 's', "dependency", "follows", from);
        fprintf(out->file, ",\"id\":%" PRIu64 "}", ++out->arrow_count);
        begin_event(out, 'f', "dependency", "follows", to);
        fprintf(out->file, ",\"id\":%" PRIu64 ",\"bp\":\"e\"}", out->arrow_count);
    }
}

static void put_batch(const writer *out, size_t index) {
    static const char *const CLOSERS[] = {
        [CLOSE_CUT] = "size", [CLOSE_WAITED] = "need", [CLOSE_EARLY] = "idle device", [CLOSE_STALLED] = "pause"};
    const traced_batch *of = &out->from->batches.items[index];
    if (out->handovers[index].group) {
        begin_event(out, 'X', "hand-over", "hand-over", &out->handovers[index]);
        fprintf(out->file, ",\"args\":{\"batch\":%zu}}", index + 1);
    }
    if (!out->batches[index].group) return;
    begin_event(out, 'X', "batch", is_replay(of) ? "replay" : "batch", &out->batches[index]);
    fprintf(out->file, ",\"args\":{\"batch\":%zu,\"commands\":%u", index + 1, of->count);
    put_text(out->file, "closed_by", CLOSERS[of->closed_by]);
    if (!is_replay(of)) put_text(out->file, "direct", why_direct(of));
    fputs("}}", out->file);
}

static bool put_events(trace *from) {
    size_t commands = from->commands.count, batches = from->batches.count, waits = from->waits.count;
    size_t count = 2 * commands + 2 * batches + waits;
    slice *all = calloc(count + 1, sizeof *all);
    if (!all) return false;
    slice *submits = all + commands + 2 * batches, *waited = submits + commands;
    writer out = {from, from->file, all, all + commands, all + commands + batches, 0};
    estimate_replays(&out);
    for (size_t i = 0; i < commands; i++) {
        const traced_command *each = &from->commands.items[i];
        place_command(&out, i);
        if (each->queue && each->kind != COMMAND_TRANSFER)
            submits[i] = (slice){each->submitted, each->submitted + INSTANT, GROUP_QUEUES, (uint32_t)each->queue, 0};
    }
    for (size_t i = 0; i < batches; i++) place_batch(&out, i);
    for (size_t i = 0; i < waits; i++) {
        const traced_wait *each = &from->waits.items[i];
        waited[i] = (slice){each->since, each->until, GROUP_THREADS, (uint32_t)each->thread, 0};
    }
    name_groups(&out);
    bool has_rows = deal_into_rows(&out, all, count);
    for (size_t i = 0; has_rows && i < commands; i++) {
        put_command(&out, (uint32_t)i + 1, &submits[i]);
        put_arrows(&out, i);
    }
    for (size_t i = 0; has_rows && i < batches; i++) put_batch(&out, i);
    for (size_t i = 0; has_rows && i < waits; i++) {
        begin_event(&out, 'X', "wait", from->waits.items[i].name, &waited[i]);
        fputc('}', out.file);
    }
    free(all);
    return has_rows;
}

void trace_write(trace *from) {
    fputs("{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_sort_index\",\"args\":{\"sort_index\":0}}",
          from->file);
    uint64_t dropped = from->dropped + (put_events(from) ? 0 : from->commands.count);
    fprintf(from->file,
            "\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"sluice\":\"%s\",\"dropped\":%" PRIu64 "}}\n",
            slc_version(), dropped);
}
