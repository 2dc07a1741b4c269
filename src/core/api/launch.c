/* Checks a launch against its kernel's signature and its device, and picks its group. */
#include "core/api/launch.h"

#include "base/mix.h"
#include "core/api/program.h"
#include "core/api/submission.h"
#include "core/submit/sequencer.h"

const char *argument_maker(const slc_arg *arg) {
    switch (arg->kind) {
    case SLC_ARG_BUFFER: return "a buffer";
    case SLC_ARG_POINTER: return "slc_pointer";
    case SLC_ARG_SCALAR: return arg->size == 8 ? "slc_i64 or slc_f64" : "slc_i32 or slc_f32";
    case SLC_ARG_LOCAL: return "slc_local";
    default: return "slc_bytes";
    }
}

static bool is_value(const slc_arg *arg) { return arg->kind == SLC_ARG_SCALAR || arg->kind == SLC_ARG_BYTES; }

/* Its messages carry on from 'argument 0 of saxpy is "float a"'. */
static slc_status check_parameter(const lang_parameter *parameter, const slc_arg *arg) {
    if (parameter->kind == LANG_LOCAL)
        return arg->kind == SLC_ARG_LOCAL
                   ? SLC_OK
                   : fail(SLC_INVALID, ", which takes slc_local, but it is given %s", argument_maker(arg));
    if (parameter->kind != LANG_POINTER) {
        if (!is_value(arg)) return fail(SLC_INVALID, ", a value, but it is given %s", argument_maker(arg));
        if (arg->size == parameter->size) return SLC_OK;
        const char *maker = arg->kind == SLC_ARG_BYTES         ? "slc_bytes"
                            : parameter->kind == LANG_FLOATING ? (arg->size == 8 ? "slc_f64" : "slc_f32")
                                                               : argument_maker(arg);
        return fail(SLC_INVALID, " (%zu bytes), but %s gives %zu", parameter->size, maker, arg->size);
    }
    if (arg->kind != SLC_ARG_BUFFER && arg->kind != SLC_ARG_POINTER)
        return fail(SLC_INVALID, ", which takes a buffer or a pointer, but it is given %s", argument_maker(arg));
    if (arg->access == SLC_READ && parameter->is_written)
        return fail(SLC_INVALID, ", which the kernel writes, but its range is declared SLC_READ");
    size_t start = arg->kind == SLC_ARG_BUFFER ? arg->offset : (uintptr_t)arg->value.pointer;
    if (parameter->alignment && start & (parameter->alignment - 1))
        return fail(SLC_INVALID, ", which needs an alignment of %zu bytes, but its %s is %zu", parameter->alignment,
                    arg->kind == SLC_ARG_BUFFER ? "offset" : "address", start);
    return SLC_OK;
}

static slc_status check_signature(const built_kernel *built, const slc_arg *args, size_t count) {
    const backend_kernel *native = built->native;
    if (!built->checked && !native->has_signature) return SLC_OK;
    size_t expected = built->checked ? built->checked->parameter_count : native->parameter_count;
    /* A native kernel reaches trailing local memory as `extern __shared__`, with no parameter for it. */
    while (!built->checked && count > expected && args[count - 1].kind == SLC_ARG_LOCAL) count--;
    if (count != expected)
        return fail(SLC_INVALID, "%s takes %zu argument%s, but is given %zu", native->name, expected,
                    expected == 1 ? "" : "s", count);
    for (size_t i = 0; i < count; i++) {
        if (built->checked) {
            const lang_parameter *parameter = &built->checked->parameters[i];
            if (!check_parameter(parameter, &args[i])) continue;
            return fail(SLC_INVALID, "argument %zu of %s is \"%s\"%s", i, native->name, parameter->declaration,
                        error_message());
        }
        size_t size = is_value(&args[i]) ? args[i].size : sizeof(void *);
        if (size != native->parameters[i].size)
            return fail(SLC_INVALID, "argument %zu of %s has %zu bytes, but %s gives %zu", i, native->name,
                        native->parameters[i].size, argument_maker(&args[i]), size);
    }
    return SLC_OK;
}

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

slc_status draft_launch(draft *made, slc_device *device, slc_kernel *kernel, const slc_range *range,
                        const slc_arg *args, size_t count) {
    const built_kernel *built;
    slc_status status = handle_check(kernel, HANDLE_KERNEL, "kernel", device->handle.context);
    if (!status) status = draft_arguments(made, COMMAND_LAUNCH, device->handle.context, args, count);
    if (!status) status = kernel_for(kernel, device, &built);
    if (!status) status = check_signature(built, args, count);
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
    if (status) return status;
    made->request.shape = launch_shape(launch);
    if (is_empty) draft_empty(made);
    return SLC_OK;
}

/* The kernel is built before the lock is taken, so that draft_launch finds it ready. */
slc_status slc_launch(slc_queue *queue, slc_kernel *kernel, slc_range range, const slc_arg *args, size_t count,
                      const slc_submit *submit) {
    submission next;
    const built_kernel *built;
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) status = handle_check(kernel, HANDLE_KERNEL, "kernel", queue->handle.context);
    if (!status) status = kernel_for(kernel, queue->device, &built);
    if (status) return answer(__func__, submit_end(&next, status));

    launch_call call = {built->native->id, &range, args, count};
    if (!sequencer_defer(&next, &call)) {
        draft made;
        draft_init(&made);
        status = draft_launch(&made, queue->device, kernel, &range, args, count);
        if (!status) status = sequencer_submit(&next, &call, &made.request);
        draft_free(&made);
    }
    return answer(__func__, submit_end(&next, status));
}
