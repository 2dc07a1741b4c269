/* Turns operations into the driver's commands. */
#include "backends/call.h"
#include "backends/gate.h"
#include "backends/level_zero/kernel.h"
#include "backends/level_zero/list.h"

#include <string.h>

enum { STAGED_PATTERN_SIZE = 4096 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* ---- Launches ---- */

static slc_status set_argument(const zero_kernel *kernel, const operation *launch, uint32_t index) {
    const argument *given = &operation_arguments(launch)[index];
    const void *value = launch->data + given->offset;
    size_t size = given->size;
    if (given->kind == SLC_ARG_LOCAL) {
        value = NULL;
        size = size ? size : 1;
    } else if (given->kind == SLC_ARG_BUFFER || given->kind == SLC_ARG_POINTER) {
        /* An empty range may lie just past its allocation, where the driver would not know the address. */
        void *address;
        memcpy(&address, value, sizeof address);
        if (!address || (given->kind == SLC_ARG_BUFFER && !size)) value = NULL;
        size = sizeof address;
    }
    slc_status status = ZE(zeKernelSetArgumentValue, kernel->handle, index, size, value);
    if (status == SLC_INVALID && given->kind == SLC_ARG_POINTER)
        return fail(status, "argument %u of %s must point into memory from slc_alloc on this back end (%s)", index,
                    kernel->base.name, error_message());
    return status ? fail(status, "argument %u of %s: %s", index, kernel->base.name, error_message()) : SLC_OK;
}

static slc_status set_up_kernel(zero_kernel *kernel, const operation *launch) {
    slc_status status = SLC_OK;
    for (uint32_t i = 0; i < launch->argument_count && !status; i++) status = set_argument(kernel, launch, i);
    if (!status && kernel->takes_range) {
        lang_device_range range = {.dimensions = launch->launch.dimensions};
        for (int i = 0; i < 3; i++) {
            range.size[i] = launch->launch.size[i];
            range.offset[i] = launch->launch.offset[i];
        }
        status = ZE(zeKernelSetArgumentValue, kernel->handle, launch->argument_count, sizeof range, &range);
    }
    /* Setting it makes the driver work out every work-item's local id. */
    const uint32_t *group = launch->launch.group;
    if (status || memcmp(kernel->group, group, sizeof kernel->group) == 0) return status;
    status = ZE(zeKernelSetGroupSize, kernel->handle, group[0], group[1], group[2]);
    for (int i = 0; i < 3; i++) kernel->group[i] = status ? 0 : group[i];
    return status;
}

static slc_status add_launch(zero_list *list, const operation *launch, bool follows) {
    zero_kernel *kernel = (zero_kernel *)launch->launch.kernel;
    const ze_device_compute_properties_t *limits = &list->device->limits;
    const uint32_t most[3] = {limits->maxGroupCountX, limits->maxGroupCountY, limits->maxGroupCountZ};
    uint32_t counts[3];
    for (int i = 0; i < 3; i++) {
        size_t count = (launch->launch.size[i] - 1) / launch->launch.group[i] + 1;
        if (count > most[i])
            return fail(SLC_LIMIT, "%s has %zu groups in dimension %d, but the device takes %u", kernel->base.name,
                        count, i, most[i]);
        counts[i] = (uint32_t)count;
    }
    zero_list_step step;
    slc_status status = zero_list_step_begin(list, follows, &step);
    if (status) return status;
    pthread_mutex_lock(&kernel->lock);
    status = set_up_kernel(kernel, launch);
    if (!status)
        status = ZE(zeCommandListAppendLaunchKernel, list->handle, kernel->handle,
                    (&(ze_group_count_t){counts[0], counts[1], counts[2]}), STEP_EVENTS(step));
    pthread_mutex_unlock(&kernel->lock);
    list->prints |= kernel->prints;
    return zero_list_step_end(list, &step, status);
}

/* ---- Copies and fills ---- */

static slc_status add_bytes(zero_list *list, void *to, const void *from, size_t size, bool follows) {
    zero_list_step step;
    slc_status status = zero_list_step_begin(list, follows, &step);
    if (!status) status = ZE(zeCommandListAppendMemoryCopy, list->handle, to, from, size, STEP_EVENTS(step));
    return zero_list_step_end(list, &step, status);
}

static slc_status add_copy(zero_list *list, const operation *copy, bool follows) {
    size_t row_size = copy->copy.row_size, to_pitch = copy->copy.to_pitch, from_pitch = copy->copy.from_pitch;
    if (copy->copy.rows == 1) return add_bytes(list, copy->copy.to, copy->copy.from, row_size, follows);
    /* A region's measures have 32 bits, so a larger one goes in bands of rows. */
    size_t band = UINT32_MAX / (to_pitch > from_pitch ? to_pitch : from_pitch);
    slc_status status = SLC_OK;
    for (size_t row = 0, rows; row < copy->copy.rows && !status; row += rows, follows = true) {
        char *to = (char *)copy->copy.to + row * to_pitch;
        const char *from = (const char *)copy->copy.from + row * from_pitch;
        rows = band ? smaller(band, copy->copy.rows - row) : 1;
        if (rows == 1) {
            status = add_bytes(list, to, from, row_size, follows);
            continue;
        }
        ze_copy_region_t region = {.width = (uint32_t)row_size, .height = (uint32_t)rows};
        zero_list_step step;
        status = zero_list_step_begin(list, follows, &step);
        if (!status)
            status = ZE(zeCommandListAppendMemoryCopyRegion, list->handle, to, &region, (uint32_t)to_pitch, 0, from,
                        &region, (uint32_t)from_pitch, 0, STEP_EVENTS(step));
        status = zero_list_step_end(list, &step, status);
    }
    return status;
}

/* The least power of two after which the pattern repeats, or else its size. */
static size_t period_of(const unsigned char *pattern, size_t size) {
    for (size_t period = 1; period < size && size % period == 0; period *= 2)
        if (memcmp(pattern, pattern + period, size - period) == 0) return period;
    return size;
}

/* What the driver cannot fill: one copy starts the range, and each further one doubles what is there. */
static slc_status add_fill_by_copies(zero_list *list, const operation *fill, bool follows) {
    size_t pattern_size = fill->fill.pattern_size, size = fill->fill.size;
    size_t filled = pattern_size;
    while (filled < STAGED_PATTERN_SIZE) filled *= 2;
    filled = smaller(filled, size);
    unsigned char *start = zero_list_stage(list, filled), *to = fill->fill.to;
    if (!start) return fail_no_memory();
    for (size_t at = 0; at < filled; at += pattern_size) memcpy(start + at, fill->data, pattern_size);
    slc_status status = add_bytes(list, to, start, filled, follows);
    for (; filled < size && !status; filled *= 2)
        status = add_bytes(list, to + filled, to, smaller(filled, size - filled), true);
    return status;
}

static slc_status add_fill(zero_list *list, const operation *fill, bool follows) {
    size_t period = period_of(fill->data, fill->fill.pattern_size);
    if ((period & (period - 1)) || period > list->device->engines[ENGINE_COMPUTE].max_pattern_size ||
        (uintptr_t)fill->fill.to % period || fill->fill.to_kind == ADDRESS_PAGEABLE)
        return add_fill_by_copies(list, fill, follows);
    zero_list_step step;
    slc_status status = zero_list_step_begin(list, follows, &step);
    if (!status)
        status = ZE(zeCommandListAppendMemoryFill, list->handle, fill->fill.to, fill->data, period, fill->fill.size,
                    STEP_EVENTS(step));
    return zero_list_step_end(list, &step, status);
}

/* ---- The rest ---- */

/* Where there is nothing to do, a command may still be needed: to be timed, or to pass its waits on.
 * With none, it waits for all before it. */
static slc_status add_moment(zero_list *list) {
    if (!list->timed && !list->signalling) return SLC_OK;
    zero_list_step step;
    slc_status status = zero_list_step_begin(list, false, &step);
    if (!status) status = ZE(zeCommandListAppendBarrier, list->handle, STEP_EVENTS(step));
    return zero_list_step_end(list, &step, status);
}

/* The task knows nothing of the list's events, so other commands wait and signal for it. */
static slc_status add_task(zero_list *list, const operation *task, bool follows) {
    slc_status status = follows ? zero_list_barrier(list, NULL) : SLC_OK;
    if (!status && list->timed) status = add_moment(list);
    if (!status && list->wait_count)
        status = ZE(zeCommandListAppendWaitOnEvents, list->handle, list->wait_count, list->waits);
    list->wait_count = 0;
    if (status) return status;
    if (!zero_enter()) return fail_exiting();
    status = call_native(&list->device->base, task, list->handle);
    zero_leave(ZE_RESULT_SUCCESS);
    if (!list->in_order) list->unordered = true;
    return status ? status : add_moment(list);
}

slc_status zero_list_add(zero_list *list, const operation *next, bool follows) {
    switch (next->kind) {
    case OPERATION_NONE: return add_moment(list);
    case OPERATION_LAUNCH: return add_launch(list, next, follows);
    case OPERATION_COPY: return next->copy.aliased ? add_moment(list) : add_copy(list, next, follows);
    case OPERATION_FILL: return add_fill(list, next, follows);
    case OPERATION_TASK: return add_task(list, next, follows);
    default: return fail(SLC_UNSUPPORTED, "Level Zero has no command for an operation of kind %d", next->kind);
    }
}
