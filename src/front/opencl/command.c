#include "front/opencl/command.h"

/* An edge keeps a launch out of recorded sequences, so those that say nothing new are left out. The queue's own order
 * would not pass a failure on once that has been reported. */
static bool is_implied(const command *next, cl_event earlier) {
    if (atomic_load(&earlier->status) == CL_COMPLETE) return true;
    return earlier->queue == next->queue && next->is_in_order &&
           !atomic_load_explicit(&next->context->has_failed, memory_order_relaxed);
}

slc_event **command_make_list(command *next, size_t count) {
    slc_event **list = next->short_list;
    if (count > COUNT_OF(next->short_list)) list = next->long_list = malloc(count * sizeof *list);
    next->options.after = list;
    return list;
}

static cl_int take_wait_list(command *next, cl_uint count, const cl_event *list) {
    if (!count || !list)
        return refuse(CL_INVALID_EVENT_WAIT_LIST, "num_events_in_wait_list is %u, but event_wait_list is %s", count,
                      list ? "given" : "NULL");
    slc_event **after = command_make_list(next, count);
    if (!after) return refuse_no_memory();
    for (cl_uint i = 0; i < count; i++) {
        cl_int error = object_check_in(next->context, list[i], KIND_EVENT, "an event of event_wait_list");
        if (error) return error == CL_INVALID_EVENT ? CL_INVALID_EVENT_WAIT_LIST : error;
        if (!is_implied(next, list[i])) after[next->options.after_count++] = list[i]->last;
    }
    return CL_SUCCESS;
}

cl_int command_begin(command *next, cl_command_queue queue, cl_command_type type, cl_bool blocks, WAIT_PARAMETERS) {
    memset(next, 0, offsetof(command, short_list));
    if (!object_is(queue, KIND_QUEUE)) return object_refuse(queue, KIND_QUEUE, "command_queue");
    next->queue = queue;
    next->context = queue->object.context;
    next->target = queue->native;
    next->type = type;
    next->is_in_order = queue_is_in_order(queue);
    next->blocks = blocks;
    next->event_out = event;
    if (event || blocks || !next->is_in_order) next->options.event = &next->last;
    if (event && !(next->event = event_create(queue, type))) return refuse_no_memory();
    return wait_count || wait_list ? take_wait_list(next, wait_count, wait_list) : CL_SUCCESS;
}

const slc_submit *command_options(command *next) {
    slc_submit *options = &next->options;
    if (next->has_parts) {
        slc_release(next->previous);
        next->previous = next->last;
        next->last = NULL;
        if (!next->first) slc_retain(next->first = next->previous);
        options->after = &next->previous;
        options->after_count = !next->is_in_order;
    }
    next->has_parts = true;
    return options->event || options->after_count ? options : NULL;
}

cl_int command_end(const char *call, command *next, cl_int error) {
    if (!error && !next->has_parts && (next->event || next->blocks || next->options.after_count))
        error = submit_nothing(next);
    if (!error && next->blocks) error = context_note_result(next->context, slc_event_wait(next->last));
    if (next->previous) slc_release(next->previous);
    if (next->long_list) free(next->long_list);
    if (!next->event) {
        if (next->first) slc_release(next->first);
        if (next->last) slc_release(next->last);
        return answer(call, next->queue, error);
    }
    next->event->first = next->first;
    next->event->last = next->last;
    if (next->blocks) atomic_store(&next->event->status, CL_COMPLETE);
    if (error)
        clReleaseEvent(next->event);
    else
        *next->event_out = next->event;
    return answer(call, next->queue, error);
}

/* ---- Parts ---- */

cl_int submit_nothing(command *next) {
    return translate(slc_copy(next->target, slc_at(NULL), slc_at(NULL), 0, command_options(next)));
}

cl_int submit_copy(command *next, void *to, const void *from, size_t size) {
    if (to == from || !size) return CL_SUCCESS;
    return translate(slc_copy(next->target, slc_at(to), slc_at(from), size, command_options(next)));
}

static cl_int submit_rows(command *next, box to, box from, size_t row_size, size_t rows) {
    return translate(slc_copy_2d(next->target, slc_at(to.start), to.row_pitch, slc_at(from.start), from.row_pitch,
                                 row_size, rows, command_options(next)));
}

cl_int submit_box_copy(command *next, box to, box from, const size_t extent[3]) {
    size_t row_size = extent[0], rows = extent[1], slices = extent[2];
    if (to.start == from.start) return CL_SUCCESS;
    if (rows == 1 || (to.row_pitch == row_size && from.row_pitch == row_size)) /* each slice is as good as a row */
        return submit_rows(next, (box){to.start, to.slice_pitch, 0}, (box){from.start, from.slice_pitch, 0},
                           rows * row_size, slices);
    if (to.slice_pitch == rows * to.row_pitch && from.slice_pitch == rows * from.row_pitch)
        return submit_rows(next, to, from, row_size, rows * slices);
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; !error && i < slices; i++, to.start += to.slice_pitch, from.start += from.slice_pitch)
        error = submit_rows(next, to, from, row_size, rows);
    return error;
}

cl_int submit_fill(command *next, void *to, size_t size, const void *pattern, size_t pattern_size) {
    if (!pattern) return refuse(CL_INVALID_VALUE, "pattern is NULL");
    if (!pattern_size || pattern_size > BASE_ALIGNMENT || pattern_size & (pattern_size - 1))
        return refuse(CL_INVALID_VALUE, "pattern_size is %zu, but must be a power of 2 up to %d", pattern_size,
                      BASE_ALIGNMENT);
    return translate(slc_fill(next->target, slc_at(to), size, pattern, pattern_size, command_options(next)));
}
