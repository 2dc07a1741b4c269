#include "core/objects/life.h"

#include "core/objects/buffer.h"
#include "core/tuning.h"

/* Wrapped memory is the caller's to see. Nested work has too many uses to search for each. */
bool life_begins(const request *by, const use *of) {
    if (of->flags != USE_DISCARD || of->region.size != of->buffer->size || !of->region.size || of->buffer->is_wrapped ||
        by->operation->kind == OPERATION_WORK)
        return false;
    for (const use *other = by->uses; other < by->uses + by->use_count; other++)
        if (other->buffer == of->buffer && other != of) return false;
    return true;
}

void life_end(life *current) {
    uint32_t span = current->last - current->first;
    if (current->beginning && span <= UINT16_MAX) argument_set_span(current->beginning, (uint16_t)span);
    current->beginning = NULL;
}

void life_note(life *current, const request *by, const use *of, uint32_t node) {
    bool begins = of->flags == USE_DISCARD && life_begins(by, of);
    if (!current->uses++) current->is_input = !begins;
    if (begins) life_end(current);
    current->last = node;
    /* After an eviction its address may be another buffer's, within the span. */
    if (by->kind == COMMAND_TRANSFER) current->beginning = NULL;
    if (!begins || by->operation->kind != OPERATION_LAUNCH) return;
    current->first = node;
    current->beginning = (argument *)operation_arguments(by->operation);
    while (offsetof(operation, data) + current->beginning->offset != of->slot) current->beginning++;
    argument_set_span(current->beginning, 0);
}

/* ---- Pointers ---- */

static uint32_t count_uses(const operation *by, uint64_t address, size_t size) {
    uint32_t count = 0;
    for (size_t i = 0; i < by->argument_count; i++)
        count += argument_points_into(by, &operation_arguments(by)[i], address, size);
    return count;
}

/* The index of its slc_temporary at that address, or `argument_count`. */
static uint16_t find_temporary(const operation *in, uint64_t address) {
    const argument *given = operation_arguments(in);
    uint16_t i = 0;
    while (i < in->argument_count &&
           (given[i].kind != SLC_ARG_POINTER || !given[i].size || operation_word(in, given[i].offset) != address))
        i++;
    return i;
}

/* Nested work ends the search, since it may hold the beginning or a use. */
bool pointer_life_find(operation *const *nodes, uint32_t count, uint64_t address, pointer_life *found) {
    for (uint32_t first = count; first-- && count - first <= POINTER_LIFE_REACH;) {
        const operation *each = nodes[first];
        if (each->kind == OPERATION_WORK) return false;
        uint16_t index = find_temporary(each, address);
        if (index == each->argument_count) continue;
        size_t size = operation_arguments(each)[index].size;
        if (each->kind != OPERATION_LAUNCH || count_uses(each, address, size) > 1) return false;
        uint32_t last = count - 1;
        while (!count_uses(nodes[last], address, size)) last--;
        *found = (pointer_life){first, index, (uint16_t)(last - first)};
        return found->span;
    }
    return false;
}

void pointer_life_mark(operation *const *nodes, pointer_life ended) {
    argument_set_span((argument *)&operation_arguments(nodes[ended.first])[ended.argument], ended.span);
}
