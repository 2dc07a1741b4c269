#include "core/objects/life.h"

#include "core/objects/buffer.h"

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
