/* slc_launch: checks a launch against its kernel and its device, and picks its group. */
#include "base/mix.h"
#include "core/api/launch_check.h"
#include "core/api/program.h"
#include "core/api/submission.h"
#include "core/submit/sequencer.h"

/* A few sizes only, since the group is part of a launch's shape and a loop's sizes may change. */
static void pick_group(operation *launch, const slc_device *device) {
    const backend_kernel *kernel = launch->launch.kernel;
    size_t room = kernel->max_group_size < USUAL_GROUP ? kernel->max_group_size : USUAL_GROUP;
    if (kernel->any_size && !device_has_lanes(device)) room = 1;
    launch->launch.group[1] = launch->launch.group[2] = 1;
    for (size_t d = 0; d < launch->launch.dimensions; d++) {
        size_t size = launch->launch.size[d], group = room < kernel->max_group[d] ? room : kernel->max_group[d];
        if (group <= 1 || size <= 1) {
            group = 1;
        } else if (!kernel->any_size) {
            if (group > size) group = size;
            while (group > 1 && size % group) group--;
        } else if (launch->launch.dimensions == 1) {
            if (size <= WARP && group > WARP) group = WARP;
        } else {
            while (group / 2 >= size) group /= 2;
            if (d == 0 && group > (size_t)2 * WARP && launch->launch.size[1] >= 4) group = (size_t)2 * WARP;
        }
        launch->launch.group[d] = (uint32_t)group;
        if (group > 1 && d + 1 < launch->launch.dimensions) room /= group;
    }
}

static slc_status take_group(operation *launch, const size_t *given, const size_t *required) {
    const backend_kernel *kernel = launch->launch.kernel;
    size_t items = 1;
    for (size_t d = 0; d < 3; d++) {
        size_t group = d < launch->launch.dimensions ? given[d] : 1, size = launch->launch.size[d];
        if (!group || (group & (group - 1) ? size % group : size & (group - 1)))
            return fail(SLC_INVALID, "range.group[%zu] is %zu, which does not divide range.size[%zu], %zu", d, group, d,
                        size);
        if (required && group != required[d])
            return fail(SLC_INVALID, "%s requires a group of %zu x %zu x %zu, but range.group[%zu] is %zu",
                        kernel->name, required[0], required[1], required[2], d, group);
        if (group > kernel->max_group[d])
            return fail(SLC_INVALID, "range.group[%zu] is %zu, but this device's limit is %zu", d, group,
                        kernel->max_group[d]);
        launch->launch.group[d] = (uint32_t)group;
        if (__builtin_mul_overflow(items, group, &items)) items = SIZE_MAX;
    }
    if (items <= kernel->max_group_size) return SLC_OK;
    return fail(SLC_INVALID, "the group has %zu work-items, but the limit of %s on this device is %zu", items,
                kernel->name, kernel->max_group_size);
}

static slc_status take_range(operation *launch, const slc_range *range, bool takes_offset, size_t *items) {
    if (range->dimensions < 1 || range->dimensions > 3)
        return fail(SLC_INVALID, "range.dimensions is %zu, but must be 1, 2 or 3", range->dimensions);
    if (range->reserved[0] | range->reserved[1]) return fail(SLC_INVALID, "range.reserved must be zero");
    launch->launch.dimensions = (uint32_t)range->dimensions;
    launch->launch.size[1] = launch->launch.size[2] = 1;
    bool overflows = false, is_empty = false;
    *items = 1;
    for (size_t d = 0; d < range->dimensions; d++) {
        launch->launch.size[d] = range->size[d];
        launch->launch.offset[d] = range->offset[d];
        if (range->offset[d] && !takes_offset)
            return fail(SLC_UNSUPPORTED, "range.offset needs OpenCL C or a function kernel, and %s is neither",
                        launch->launch.kernel->name);
        is_empty |= !range->size[d];
        overflows |=
            __builtin_mul_overflow(*items, range->size[d], items) || range->offset[d] > SIZE_MAX - range->size[d];
    }
    return overflows && !is_empty ? fail(SLC_INVALID, "the range's work-items overflow a size_t") : SLC_OK;
}

static const size_t *required_group(const built_kernel *built) {
    return built->checked && built->checked->required_group[0] ? built->checked->required_group : NULL;
}

static slc_status take_range_and_group(operation *launch, const slc_device *device, const built_kernel *built,
                                       const slc_range *range, bool *is_empty) {
    size_t items;
    slc_status status = take_range(launch, range, built->takes_offset, &items);
    if (status) return status;
    *is_empty = !items;
    const size_t *required = required_group(built);
    if (range->group[0] || required) return take_group(launch, range->group[0] ? range->group : required, required);
    if (items) pick_group(launch, device);
    return SLC_OK;
}

static uint64_t launch_shape(const operation *launch) {
    const uint32_t *group = launch->launch.group;
    return mix(launch->launch.kernel->id,
               group[0] + (group[1] << 12) + ((uint64_t)group[2] << 24) + ((uint64_t)launch->launch.local_size << 36));
}

static inline slc_status find_kernel(slc_kernel *kernel, slc_device *device, const built_kernel **built) {
    slc_status status = handle_check(kernel, HANDLE_KERNEL, "kernel", device->handle.context);
    return status ? status : kernel_for(kernel, device, built);
}

static slc_status draft_built(draft *made, slc_device *device, slc_kernel *kernel, const built_kernel *built,
                              const slc_range *range, const slc_arg *args, size_t count) {
    slc_status status = draft_arguments(made, COMMAND_LAUNCH, device->handle.context, args, count);
    if (status) return status;

    operation *launch = made->request.operation;
    launch->kind = OPERATION_LAUNCH;
    launch->launch.kernel = built->native;
    made->request.kernel = kernel;
    made->request.range = range;
    if (launch->launch.local_size > built->native->max_local_size)
        return fail(SLC_LIMIT, "%s is given %zu bytes of local memory, but this device has room for %zu",
                    built->native->name, launch->launch.local_size, built->native->max_local_size);
    bool is_empty;
    status = take_range_and_group(launch, device, built, range, &is_empty);
    if (!status) status = launch_check(made, device, built, is_empty);
    if (status) return status;
    made->request.shape = launch_shape(launch);
    if (is_empty) draft_empty(made);
    return SLC_OK;
}

slc_status draft_launch(draft *made, slc_device *device, slc_kernel *kernel, const slc_range *range,
                        const slc_arg *args, size_t count) {
    const built_kernel *built;
    slc_status status = find_kernel(kernel, device, &built);
    return status ? status : draft_built(made, device, kernel, built, range, args, count);
}

static __attribute__((noinline)) slc_status draft_and_submit(submission *next, slc_kernel *kernel,
                                                             const built_kernel *built, const launch_call *call) {
    draft made;
    draft_init(&made);
    slc_status status = draft_built(&made, next->queue->device, kernel, built, call->range, call->args, call->count);
    if (!status) status = sequencer_submit(next, call, &made.request);
    draft_free(&made);
    return status;
}

/* The kernel is built before the lock is taken. */
slc_status slc_launch(slc_queue *queue, slc_kernel *kernel, slc_range range, const slc_arg *args, size_t count,
                      const slc_submit *submit) {
    submission next;
    const built_kernel *built;
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) status = find_kernel(kernel, queue->device, &built);
    if (!status) {
        launch_call call = {built->native->id, &range, args, count};
        if (!sequencer_defer(&next, &call)) status = draft_and_submit(&next, kernel, built, &call);
    }
    return answer(__func__, submit_end(&next, status));
}
