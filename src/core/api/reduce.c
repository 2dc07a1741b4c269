/* slc_reduce: one launch for a short array, else one that leaves a result for each stretch in a scratch buffer and
 * one that combines those. How it is cut depends on the count and the device alone, so its bits repeat. */
#include "core/api/buffer.h"
#include "core/api/pointer.h"
#include "core/api/program.h"
#include "core/api/reducers.h"
#include "core/api/submission.h"
#include "core/objects/buffer.h"
#include "core/sched/dispatch.h"

/* ---- Arguments ---- */

static slc_status check_pointer(slc_device *device, const void *start, size_t size) {
    uint8_t kind;
    slc_status status = pointer_classify(device, start, size, &kind);
    if (!status && kind == ADDRESS_PAGEABLE && device->native->info.is_gpu && !device->native->info.shares_host_memory)
        return fail(SLC_INVALID, "it is plain host memory, which %s cannot reach; use a buffer or slc_alloc",
                    device->native->info.name);
    return status;
}

/* Turns a place of `count` elements into a kernel's argument. */
static slc_status take_place(slc_device *device, slc_place place, slc_access access, size_t count, size_t element,
                             slc_arg *arg) {
    size_t size, start = (uintptr_t)place.pointer + place.offset;
    if (__builtin_mul_overflow(count, element, &size))
        return fail(SLC_INVALID, "%zu elements of %zu bytes overflow a size_t", count, element);
    if (place.buffer && place.pointer) return fail(SLC_INVALID, "it names both a buffer and a pointer");
    if (!place.buffer && !place.pointer && count) return fail(SLC_INVALID, "it names neither a buffer nor a pointer");
    if (start % element)
        return fail(SLC_INVALID, "its %s is %zu, but the type needs a multiple of %zu",
                    place.buffer ? "offset" : "address", start, element);
    if (!place.buffer) {
        *arg = slc_pointer(count ? (const char *)place.pointer + place.offset : NULL);
        return count ? check_pointer(device, arg->value.pointer, size) : SLC_OK;
    }
    /* The launch would refuse the same, but speak of an argument that the caller never gave. */
    draft trial;
    draft_init(&trial);
    *arg = slc_part(place.buffer, access, place.offset, size);
    slc_status status = draft_start(&trial, COMMAND_LAUNCH, 0, 0, 1);
    return status ? status : draft_use(&trial, device->handle.context, arg, 0);
}

/* ---- Launches ---- */

typedef struct reduction {
    slc_device *device;
    slc_kernel *kernel;
    size_t group; /* zero for a function */
    size_t element, count;
    slc_arg from, to;
} reduction;

typedef struct stage {
    draft draft;
    slc_range range;
    slc_arg args[4];
} stage;

static size_t divide_up(size_t a, size_t b) { return a ? (a - 1) / b + 1 : 1; }

static size_t choose_stretch(const reduction *of) {
    size_t round = of->group ? of->group * REDUCER_LOADS : REDUCE_FUNCTION_BYTES / of->element;
    size_t units = of->device->native->info.compute_units;
    size_t most_parts = of->group ? REDUCE_GROUPS_PER_UNIT * (units ? units : 1) : REDUCE_FUNCTION_PARTS;
    size_t rounds = divide_up(of->count, round);
    return round * (rounds <= 4 ? rounds : divide_up(rounds, most_parts)); /* a few cost less than a second launch */
}

static slc_status draft_stage(stage *made, const reduction *of, slc_arg from, slc_arg to, size_t count,
                              size_t stretch) {
    size_t parts = divide_up(count, stretch);
    made->range = of->group ? slc_in_groups(slc_range1(parts * of->group), of->group, 1, 1) : slc_range1(parts);
    made->args[0] = from;
    made->args[1] = to;
    made->args[2] = slc_i64((int64_t)count);
    made->args[3] = slc_i64((int64_t)stretch);
    return draft_launch(&made->draft, of->device, of->kernel, &made->range, made->args, 4);
}

static bool is_recording(slc_queue *queue) {
    domain *held = flush_deferred(lock_queue(queue));
    bool has_sink = queue->sink;
    dispatch_and_unlock(held);
    return has_sink;
}

static slc_status submit_stages(submission *next, const reduction *of, slc_buffer **scratch) {
    size_t stretch = choose_stretch(of), parts = divide_up(of->count, stretch), size = REDUCE_SMALLEST_SCRATCH;
    stage first, second; /* small enough to need no draft_free */
    draft_init(&first.draft);
    draft_init(&second.draft);
    slc_status status;
    /* A graph always gets two, so that a plan can be updated to any count. They give the same bits as one. */
    if (parts == 1 && !is_recording(next->queue)) {
        status = draft_stage(&first, of, of->from, of->to, of->count, stretch);
        return status ? status : submit_request(next, &first.draft.request, ROLE_WHOLE);
    }
    while (size < parts * of->element) size *= 2; /* few sizes, so that the memory is reused */
    status = buffer_create(of->device->handle.context, size, scratch);
    if (!status) (*scratch)->is_scratch = true;
    if (!status) status = draft_stage(&first, of, of->from, slc_discard(*scratch), of->count, stretch);
    if (!status) status = draft_stage(&second, of, slc_read(*scratch), of->to, parts, parts);
    if (!status) status = submit_request(next, &first.draft.request, ROLE_FIRST);
    return status ? status : submit_request(next, &second.draft.request, ROLE_LAST);
}

static slc_status check_reduction(reduction *made, slc_operation kind, slc_type type, slc_place to, slc_place from) {
    if (kind < SLC_SUM || kind > SLC_MAX)
        return fail(SLC_INVALID, "operation is %d, but must be SLC_SUM, SLC_MIN or SLC_MAX", (int)kind);
    if (type < SLC_I32 || type > SLC_F64) return fail(SLC_INVALID, "type is %d, which is no slc_type", (int)type);
    made->element = type == SLC_I32 || type == SLC_U32 || type == SLC_F32 ? 4 : 8;
    slc_status status = take_place(made->device, to, SLC_DISCARD, 1, made->element, &made->to);
    if (status) return fail_in("to", status);
    status = take_place(made->device, from, SLC_READ, made->count, made->element, &made->from);
    if (status) return fail_in("from", status);

    const built_kernel *built;
    status = reducer_for(made->device, kind, type, &made->kernel);
    if (!status) status = kernel_for(made->kernel, made->device, &built);
    if (status || !built->checked) return status;
    const backend_kernel *native = built->native;
    for (made->group = USUAL_GROUP; made->group > native->max_group_size || made->group > native->max_group[0];)
        made->group /= 2;
    return SLC_OK;
}

#pragma GCC diagnostic ignored "-Wshadow" /* the public header's parameter has the name of an internal type */
slc_status slc_reduce(slc_queue *queue, slc_operation operation, slc_type type, slc_place to, slc_place from,
                      size_t count, const slc_submit *submit) {
    submission next;
    reduction wanted = {.count = count};
    slc_buffer *scratch = NULL;
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) wanted.device = queue->device;
    if (!status) status = check_reduction(&wanted, operation, type, to, from);
    if (!status) status = submit_stages(&next, &wanted, &scratch);
    status = submit_end(&next, status);
    slc_release(scratch);
    return answer(__func__, status);
}
