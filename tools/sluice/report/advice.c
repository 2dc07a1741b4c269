/* The advice of `sluice report`: needless transfers, loops that do not replay, and waits that idle a device. */
#include "tally.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_OF_A_KIND = 5, LOOP_RUNS = 100, REPEATED_WAITS = 10, IDLE_PERCENT = 10 };

typedef struct phrase {
    const char *key, *words;
} phrase;

static const char *phrase_for(const phrase *phrases, const char *key) {
    while (phrases->key && strcmp(phrases->key, key) != 0) phrases++;
    return phrases->key ? phrases->words : key;
}

/* ---- A range fetched and then wholly overwritten ---- */

static bool by_waste(const slice *of, tally *share) {
    share->name = of->overwritten_by;
    share->detail = of->waste;
    share->number = of->buffer;
    share->amount = of->bytes;
    return *of->waste && of->bytes;
}

static size_t advise_on_transfers(const trace_file *trace) {
    static const phrase REMEDIES[] = {
        {"unread", "Nothing read them in between: leave the prefetch out."},
        {"only stored", "The kernel never reads them. If it assigns every element, declare the range SLC_DISCARD."},
        {"all changed", "If the old values are not read, map the range with SLC_DISCARD."},
        {NULL, NULL}};
    tallies found = tally_slices(trace, by_waste);
    size_t count = found.count < MOST_OF_A_KIND ? found.count : MOST_OF_A_KIND;
    for (size_t i = 0; i < count; i++)
        printf("- %s of buffer %s were fetched and then wholly overwritten by %s.\n  %s\n",
               figure_of_bytes(found.items[i].amount).text, buffer_title(found.items[i].sample).text,
               found.items[i].name, phrase_for(REMEDIES, found.items[i].detail));
    vector_free(&found);
    return count;
}

/* ---- A loop that fails to replay ---- */

static bool by_launch(const slice *of, tally *share) {
    share->name = slice_subject(of);
    share->device = of->device;
    share->amount = !of->replayed;
    return slice_is(of, "launch") || slice_is(of, "native task");
}

static bool by_launch_and_obstacle(const slice *of, tally *share) {
    share->detail = of->direct;
    return by_launch(of, share) && !of->replayed;
}

static size_t advise_on_loops(const trace_file *trace) {
    static const phrase OBSTACLES[] = {
        {"off", "SLUICE_REPLAY=0 turns replay off."},
        {"device", "This device cannot replay: its driver has no graphs or command buffers that beat direct launches."},
        {"alone",
         "It is alone in its batch. Submit several commands between waits, host tasks and other devices' commands."},
        {"paused",
         "The caller pauses between submits, so batches are sent unfinished. Raise SLUICE_LINGER_US to let them wait."},
        {"new",
         "The commands around it never repeat. Keep kernels, their order and their group sizes the same in each step."},
        {"unbuilt", "Its sequence repeats, but the loop ended before the driver had built the replay."},
        {"profiling", "Its batches hold events of an SLC_PROFILING queue, which need their commands timed one by one."},
        {"task",
         "Its batches hold a native task. Give that SLC_CAPTURABLE, if it does the same work for the same arguments."},
        {"blocking", "Its batches hold a copy that blocks the driver. Use a buffer, or host memory from slc_alloc."},
        {"stream", "Its batches hold a link to another library's stream."},
        {"skipped", "Its batches hold commands that were skipped after a failure."},
        {"refused", "The driver refused to build or update the replay."},
        {NULL, NULL}};
    tallies kernels = tally_slices(trace, by_launch), obstacles = tally_slices(trace, by_launch_and_obstacle);
    size_t count = 0;
    for (size_t i = 0; i < kernels.count && count < MOST_OF_A_KIND; i++) {
        const tally *kernel = &kernels.items[i], *worst = obstacles.items;
        if (kernel->count < LOOP_RUNS || 2 * kernel->amount <= kernel->count) continue;
        while (strcmp(worst->name, kernel->name) != 0 || strcmp(worst->device, kernel->device) != 0) worst++;
        printf("- %s ran %.0f times on %s, but %.0f of them were not replayed.\n  %s\n", kernel->name, kernel->count,
               kernel->device, kernel->amount, phrase_for(OBSTACLES, worst->detail));
        count++;
    }
    vector_free(&kernels);
    vector_free(&obstacles);
    return count;
}

/* ---- A wait that drains the device ---- */

/* The device's batches by their starts, or with NULL the waits by their ends. That time is each one's `number`. */
static tallies in_time_order(const trace_file *trace, const char *device) {
    tallies found = {0};
    for (size_t i = 0; i < trace->slices.count; i++) {
        const slice *each = &trace->slices.items[i];
        if (device ? slice_is(each, "batch") && strcmp(each->device, device) == 0 : slice_is(each, "wait"))
            tallies_add(&found, (tally){.number = each->start + (device ? 0 : each->length), .sample = each});
    }
    tallies_sort_by_number(&found);
    return found;
}

/* A gap in a device's work is blamed on the first wait that ends in it, if that began while there was still work. */
static void blame_gaps(const tallies *batches, const tallies *waits, tallies *blamed) {
    if (!batches->count) return;
    const slice *last = vector_last(batches).sample;
    double busy_until = batches->items[0].number, span = last->start + last->length - busy_until;
    size_t next_wait = 0;
    for (const tally *each = batches->items; each < batches->items + batches->count; each++) {
        while (next_wait < waits->count && waits->items[next_wait].number < busy_until) next_wait++;
        const tally *wait = next_wait < waits->count ? &waits->items[next_wait] : NULL;
        double gap = each->number - busy_until;
        if (wait && gap > 0 && wait->number <= each->number && wait->sample->start <= busy_until)
            tallies_add(blamed,
                        (tally){wait->sample->name, last->device, .amount = gap, .count = 1, .part = 100 * gap / span});
        busy_until = fmax(busy_until, each->number + each->sample->length);
    }
}

static bool by_device(const slice *of, tally *share) {
    share->device = of->device;
    return slice_is(of, "batch");
}

static size_t advise_on_waits(const trace_file *trace) {
    tallies devices = tally_slices(trace, by_device), waits = in_time_order(trace, NULL), blamed = {0};
    for (size_t i = 0; i < devices.count; i++) {
        tallies batches = in_time_order(trace, devices.items[i].device);
        blame_gaps(&batches, &waits, &blamed);
        vector_free(&batches);
    }
    tallies_merge(&blamed);
    size_t count = 0;
    for (size_t i = 0; i < blamed.count && count < MOST_OF_A_KIND; i++) {
        const tally *each = &blamed.items[i];
        if (each->count < REPEATED_WAITS || each->part < IDLE_PERCENT) continue;
        printf("- %s drained %s %.0f times, and left it idle for %s, %.0f%% of its span.\n"
               "  Wait less often, or submit the next step first and then wait for an event of this one.\n",
               each->name, each->device, each->count, figure_of_time(each->amount).text, each->part);
        count++;
    }
    vector_free(&devices);
    vector_free(&waits);
    vector_free(&blamed);
    return count;
}

void print_advice(const trace_file *trace) {
    puts("\nAdvice");
    size_t count = advise_on_transfers(trace);
    count += advise_on_loops(trace);
    count += advise_on_waits(trace);
    tallies devices = tally_slices(trace, by_device);
    for (size_t i = 0; i < devices.count; i++) count += advise_on_submits(trace, devices.items[i].device);
    vector_free(&devices);
    if (!count) puts("  None.");
}
