#include "model.h"

void model_start(model *started, size_t thread) {
    *started = (model){0};
    uint32_t noise = (uint32_t)thread + 1;
    for (size_t store = 0; store < STORES; store++)
        for (size_t n = 0; n < WINDOW; n++) started->bytes[store][n] = (uint8_t)((noise = noise * 69069u + 1) >> 24);
}

bool model_is_tainted(const model *state, region where) {
    for (size_t row = 0; row < where.rows; row++)
        if (memchr(&state->tainted[where.store][byte_of(where, 0, row)], true, where.size)) return true;
    return false;
}

void model_taint(model *state, region where, bool tainted) {
    if (where.store >= POINTER) return; /* Only buffers are tracked. */
    for (size_t row = 0; row < where.rows; row++)
        memset(&state->tainted[where.store][byte_of(where, 0, row)], tainted, where.size);
}

void stir_row(const action *command, const uint8_t *in, uint8_t *out, size_t row, size_t begin, size_t end) {
    uint32_t factor = command->variant % 2 ? 31 : 13;
    for (size_t column = begin; column < end; column++) {
        uint8_t *byte = &out[row * command->out.pitch + column];
        uint8_t source = in[row % command->in.rows * command->in.pitch + column % command->in.size];
        *byte = (uint8_t)((command->discards ? 0 : *byte * factor) + source + command->k + column + 3 * row);
    }
}

void stir_mapped(const action *mapping, uint8_t *bytes) {
    bool discards = access_of_mapping(mapping) == SLC_DISCARD;
    for (size_t n = 0; n < mapping->out.size; n++) bytes[n] = (uint8_t)((discards ? n : bytes[n] * 7u) + mapping->k);
}

static void reduce(const action *command, const uint8_t *in, uint8_t *out) {
    slc_operation operation = operation_of(command);
    uint32_t result = operation == SLC_MIN ? UINT32_MAX : 0, element;
    for (size_t n = 0; n < command->in.size; n += 4) {
        memcpy(&element, in + n, 4);
        if (operation == SLC_SUM)
            result += element;
        else if (operation == SLC_MIN ? element < result : element > result)
            result = element;
    }
    memcpy(out, &result, 4);
}

static void change_bytes(model *state, const action *part, uint8_t *plain_target) {
    const uint8_t *in = state->bytes[part->in.store] + part->in.offset;
    uint8_t *out = (part->out.store == PLAIN ? plain_target : state->bytes[part->out.store]) + part->out.offset;
    for (size_t row = 0; row < part->out.rows; row++) {
        if (part->kind <= NATIVE_TASK) stir_row(part, in, out, row, 0, part->columns);
        if (part->kind == COPY) memcpy(out + row * part->out.pitch, in + row * part->in.pitch, part->out.size);
    }
    if (part->kind == REDUCE) reduce(part, in, out);
    if (part->kind == FILL)
        for (size_t n = 0; n < part->out.size; n++) out[n] = pattern_byte(part, n % part->variant);
}

/* Also marks what the parts write as readable, which is undone if they turn out to fail. */
static slc_status status_of_parts(model *state, const action *parts, size_t count) {
    slc_status status = SLC_OK;
    for (const action *part = parts; part < parts + count; part++) {
        if (model_is_tainted(state, part->in) || (!part->discards && model_is_tainted(state, part->out)))
            return SLC_SKIPPED;
        if (part->fails) status = SLC_TASK_FAILED;
        model_taint(state, part->out, false);
    }
    return status;
}

slc_status model_run(model *state, const action *command, const action *parts, size_t count, uint8_t *plain_target) {
    slc_status *unreported = &state->unreported[command->queue];
    bool orders_its_queue =
        command->kind == BARRIER || command->queue == IN_ORDER_HERE || command->queue == IN_ORDER_THERE;
    bool skipped = (orders_its_queue && *unreported) || (command->after != NO_SLOT && state->events[command->after]);
    slc_status status = skipped ? SLC_SKIPPED : status_of_parts(state, parts, count);
    for (const action *part = parts; part < parts + count; part++) {
        if (status)
            model_taint(state, part->out, true);
        else
            change_bytes(state, part, plain_target);
    }
    if (status && *unreported != SLC_TASK_FAILED) *unreported = status;
    if (command->event != NO_SLOT) state->events[command->event] = status;
    return status;
}
