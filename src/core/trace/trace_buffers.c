/* Follows what traced commands do with each buffer: whom a transfer was for, whether it was needless,
 * and whose bytes a command reads. It looks only at the latest few accesses, so it may miss things. */
#include "core/trace/trace_records.h"

#include "core/objects/buffer.h"

#include <string.h>

enum { RECENT_TRANSFERS = 64 };

static bool covers(region outer, region inner) {
    if (outer.pitch) return memcmp(&outer, &inner, sizeof outer) == 0;
    return outer.offset <= inner.offset && inner.offset + region_extent(inner) <= outer.offset + outer.size;
}

#define DROP_OLDEST(vector) memmove((vector)->items, (vector)->items + 1, --(vector)->count * sizeof *(vector)->items)

static traced_buffer *record_of(const trace *in, const slc_buffer *buffer) {
    return &in->buffers.items[buffer->traced - 1];
}

/* Gives false for want of memory. */
static bool give_record(trace *in, slc_buffer *buffer) {
    if (buffer->traced) return true;
    traced_buffer made = {.size = buffer->size, .name = trace_keep_name(in, buffer_name(buffer))};
    if (vector_push(&in->buffers, made)) buffer->traced = (uint32_t)in->buffers.count;
    return buffer->traced;
}

void trace_rename(trace *into, const slc_buffer *renamed) {
    pthread_mutex_lock(&into->lock);
    record_of(into, renamed)->name = trace_keep_name(into, buffer_name(renamed));
    into->is_changed = true;
    pthread_mutex_unlock(&into->lock);
}

/* Whether a launch, by the look of its kernel, assigns every byte of the range and reads none. */
static bool only_stores(const operation *launch, const use *range) {
    const lang_kernel *checked = launch->kind == OPERATION_LAUNCH ? launch->launch.kernel->checked : NULL;
    for (size_t i = 0; checked && i < checked->parameter_count; i++) {
        if (offsetof(operation, data) + operation_arguments(launch)[i].offset != range->slot) continue;
        const size_t *size = launch->launch.size;
        size_t element = checked->parameters[i].store_size;
        return element && size[0] * size[1] * size[2] >= range->region.size * range->region.rows / element;
    }
    return false;
}

/* A transfer is made just before the command that needs it, so the first to touch its bytes is its cause. */
static void settle_transfers(trace *in, traced_buffer *buffer, command *next, const use *range) {
    size_t kept_count = 0;
    for (size_t i = 0; i < buffer->unused.count; i++) {
        traced_access moved = buffer->unused.items[i];
        traced_command *transfer = traced(in, moved.command);
        bool is_touched = regions_may_overlap(moved.region, range->region), fetches = range->flags & USE_FETCHES;
        if (is_touched && fetches) trace_add_arrow(in, moved.command);
        if (is_touched && fetches && transfer->cause == CAUSE_RELEASE) {
            transfer->cause = CAUSE_COMMAND;
            transfer->consumer = next->traced;
        }
        if (range->flags & USE_PRODUCES && covers(range->region, moved.region) && transfer->cause == CAUSE_COMMAND) {
            transfer->waste = !fetches                               ? WASTE_UNREAD
                              : only_stores(&next->operation, range) ? WASTE_ONLY_STORED
                                                                     : WASTE_NONE;
            transfer->waster = next->traced;
        }
        if (!is_touched || next->kind == COMMAND_PREFETCH) buffer->unused.items[kept_count++] = moved;
    }
    buffer->unused.count = kept_count;
}

static void follow_writers(trace *in, const traced_buffer *buffer, region touched) {
    for (size_t i = buffer->writes.count; i--;) {
        const traced_access *write = &buffer->writes.items[i];
        if (regions_may_overlap(write->region, touched)) trace_add_arrow(in, write->command);
        if (covers(write->region, touched)) return;
    }
}

static void note_write(traced_buffer *buffer, traced_access write) {
    size_t kept_count = 0;
    for (size_t i = 0; i < buffer->writes.count; i++)
        if (!covers(write.region, buffer->writes.items[i].region))
            buffer->writes.items[kept_count++] = buffer->writes.items[i];
    buffer->writes.count = kept_count;
    if (buffer->writes.count == RECENT_WRITES) DROP_OLDEST(&buffer->writes);
    (void)vector_push(&buffer->writes, write);
}

void trace_note_uses(trace *into, command *accepted) {
    const use *first = command_uses(accepted), *end = first + accepted->use_count;
    /* Those that fetch come first: if one of a command's ranges reads the bytes, they were needed. */
    for (int pass = 0; pass < 3; pass++)
        for (const use *each = first; each < end; each++) {
            if (!give_record(into, each->buffer)) continue;
            traced_buffer *buffer = record_of(into, each->buffer);
            int its_pass = !(each->flags & USE_PRODUCES) ? 0 : each->flags & USE_FETCHES ? 1 : 2;
            if (pass == 0) follow_writers(into, buffer, each->region);
            if (pass == its_pass && accepted->kind != COMMAND_TRANSFER) settle_transfers(into, buffer, accepted, each);
            if (pass == 2 && each->flags & USE_CLAIMS)
                note_write(buffer, (traced_access){each->region, accepted->traced});
        }
    if ((accepted->kind != COMMAND_TRANSFER && accepted->kind != COMMAND_MAPPING) || !first->buffer->traced) return;
    traced_command *record = traced(into, accepted->traced);
    traced_buffer *buffer = record_of(into, first->buffer);
    record->buffer = first->buffer->traced;
    if (accepted->kind == COMMAND_MAPPING) {
        record->bytes = first->region.size;
        return;
    }
    if (buffer->unused.count == RECENT_TRANSFERS) DROP_OLDEST(&buffer->unused);
    (void)vector_push(&buffer->unused, ((traced_access){first->region, accepted->traced}));
}

void trace_evict(trace *into, const slc_buffer *evicted) {
    pthread_mutex_lock(&into->lock);
    const traced_buffer *buffer = record_of(into, evicted);
    for (size_t i = 0; i < buffer->unused.count; i++) {
        traced_command *transfer = traced(into, buffer->unused.items[i].command);
        if (transfer->cause == CAUSE_RELEASE) transfer->cause = CAUSE_EVICTION;
    }
    pthread_mutex_unlock(&into->lock);
}

/* ---- Mappings. The runtime cannot see the caller read, but it can see that no old word is left. ---- */

/* Evenly spread, from the first word to the last. */
static uint32_t sample_of(command *mapping, size_t index) {
    const char *start;
    uint32_t word;
    memcpy(&start, mapping->operation.data, sizeof start);
    size_t last = command_uses(mapping)->region.size / sizeof word - 1;
    memcpy(&word, start + last * index / (MAPPING_SAMPLES - 1) * sizeof word, sizeof word);
    return word;
}

static bool was_fetched_for(const trace *in, uint32_t transfer, const command *mapping) {
    return transfer && traced(in, transfer)->consumer == mapping->traced;
}

void trace_sample_mapping(trace *into, command *mapping) {
    const use *range = command_uses(mapping);
    if (!range->buffer->traced) return;
    traced_buffer *buffer = record_of(into, range->buffer);
    if (!(range->flags & USE_CLAIMS) || mapping->memory != HOST_MEMORY ||
        range->region.size < MAPPING_SAMPLES * sizeof(uint32_t) || !was_fetched_for(into, mapping->traced - 1, mapping))
        return;
    if (!buffer->samples) buffer->samples = malloc(MAPPING_SAMPLES * sizeof *buffer->samples);
    if (!buffer->samples) return;
    for (size_t i = 0; i < MAPPING_SAMPLES; i++) buffer->samples[i] = sample_of(mapping, i);
    buffer->sampled_mapping = mapping->traced;
}

void trace_compare_mapping(trace *into, command *mapping) {
    const slc_buffer *mapped = command_uses(mapping)->buffer;
    if (!mapped->traced) return;
    const traced_buffer *buffer = record_of(into, mapped);
    if (buffer->sampled_mapping != mapping->traced) return;
    for (size_t i = 0; i < MAPPING_SAMPLES; i++)
        if (buffer->samples[i] == sample_of(mapping, i)) return;
    for (uint32_t transfer = mapping->traced - 1; was_fetched_for(into, transfer, mapping); transfer--) {
        traced(into, transfer)->waste = WASTE_ALL_CHANGED;
        traced(into, transfer)->waster = mapping->traced;
    }
}
