/* Checks the commands that move or set bytes: copies, fills and prefetches. */
#include "base/mix.h"
#include "core/api/pointer.h"
#include "core/api/submission.h"

#include <string.h>

/* One end of a copy or a fill. `address` and `kind` are its fields in the draft's operation. */
static slc_status take_place(draft *made, slc_device *device, const char *name, slc_place place, slc_access access,
                             region bytes, void *address, uint8_t *kind) {
    if (place.buffer && place.pointer) return fail(SLC_INVALID, "%s names both a buffer and a pointer", name);
    slc_status status;
    if (place.buffer) {
        slc_arg range = slc_tile(place.buffer, access, place.offset, bytes.size, bytes.rows, bytes.pitch);
        status = draft_use(made, device->handle.context, &range,
                           (size_t)((char *)address - (char *)made->request.operation));
        *kind = ADDRESS_DEVICE;
    } else if (place.pointer) {
        const char *start = (const char *)place.pointer + place.offset;
        memcpy(address, &start, sizeof start);
        status = pointer_classify(device, start, region_extent(bytes), kind);
    } else {
        status = bytes.size ? fail(SLC_INVALID, "it names neither a buffer nor a pointer") : SLC_OK;
    }
    return status ? fail_in(name, status) : SLC_OK;
}

/* SLC_TO_END is the rest of the buffer: of a copy's source, or else of its destination. */
static slc_status resolve_size(size_t *size, slc_place first, slc_place second) {
    if (*size != SLC_TO_END) return SLC_OK;
    slc_place place = first.buffer ? first : second;
    if (!place.buffer)
        return fail(SLC_INVALID, "the size is SLC_TO_END, but there is no buffer for it to be the rest of");
    slc_status status = handle_check(place.buffer, HANDLE_BUFFER, "the buffer", NULL);
    size_t whole = status ? 0 : slc_buffer_size(place.buffer);
    *size = place.offset < whole ? whole - place.offset : 0;
    return status;
}

static bool regions_overlap(region a, region b) {
    if (!regions_may_overlap(a, b)) return false;
    if (a.pitch == b.pitch) return true;
    for (size_t i = 0, j = 0; i < a.rows && j < b.rows;) {
        size_t a_start = a.offset + i * a.pitch, b_start = b.offset + j * b.pitch;
        if (a_start + a.size <= b_start)
            i++;
        else if (b_start + b.size <= a_start)
            j++;
        else
            return true;
    }
    return false;
}

static slc_status check_pitch(const char *name, size_t pitch, size_t row_size, size_t rows) {
    size_t extent;
    if (rows <= 1) return SLC_OK;
    if (pitch < row_size) return fail(SLC_INVALID, "%s is %zu, less than a row of %zu bytes", name, pitch, row_size);
    if (__builtin_mul_overflow(rows - 1, pitch, &extent) || __builtin_add_overflow(extent, row_size, &extent))
        return fail(SLC_INVALID, "%zu rows with a %s of %zu overflow a size_t", rows, name, pitch);
    return SLC_OK;
}

static slc_status draft_copy(draft *made, slc_device *device, slc_place to, size_t to_pitch, slc_place from,
                             size_t from_pitch, size_t row_size, size_t rows) {
    slc_status status = check_pitch("to_pitch", to_pitch, row_size, rows);
    if (!status) status = check_pitch("from_pitch", from_pitch, row_size, rows);
    if (!status) status = draft_start(made, COMMAND_COPY, 0, 0, 2);
    if (status) return status;

    operation *copy = made->request.operation;
    region target = region_of_rows((uintptr_t)to.pointer + to.offset, row_size, rows, to_pitch);
    region source = region_of_rows((uintptr_t)from.pointer + from.offset, row_size, rows, from_pitch);
    status = take_place(made, device, "to", to, SLC_DISCARD, target, &copy->copy.to, &copy->copy.to_kind);
    if (!status)
        status = take_place(made, device, "from", from, SLC_READ, source, &copy->copy.from, &copy->copy.from_kind);
    if (status) return status;
    if (to.buffer == from.buffer && regions_overlap(target, source))
        return fail(SLC_INVALID, "the source and the destination overlap");

    bool is_linear = !target.pitch && !source.pitch;
    copy->kind = OPERATION_COPY;
    copy->copy.row_size = is_linear ? target.size : row_size;
    copy->copy.rows = is_linear ? 1 : rows;
    copy->copy.to_pitch = is_linear ? 0 : to_pitch;
    copy->copy.from_pitch = is_linear ? 0 : from_pitch;
    made->request.shape = mix(COMMAND_COPY, copy->copy.to_kind + 4U * copy->copy.from_kind);
    if (!target.size) draft_empty(made);
    return SLC_OK;
}

slc_status slc_copy(slc_queue *queue, slc_place to, slc_place from, size_t size, const slc_submit *submit) {
    submission next;
    draft made;
    draft_init(&made);
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) status = resolve_size(&size, from, to);
    if (!status) status = draft_copy(&made, queue->device, to, 0, from, 0, size, 1);
    return answer(__func__, submit_draft(&next, &made, status));
}

slc_status slc_copy_2d(slc_queue *queue, slc_place to, size_t to_pitch, slc_place from, size_t from_pitch,
                       size_t row_size, size_t rows, const slc_submit *submit) {
    submission next;
    draft made;
    draft_init(&made);
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status && row_size == SLC_TO_END) status = fail(SLC_INVALID, "row_size cannot be SLC_TO_END");
    if (!status) status = draft_copy(&made, queue->device, to, to_pitch, from, from_pitch, row_size, rows);
    return answer(__func__, submit_draft(&next, &made, status));
}

static slc_status draft_fill(draft *made, slc_device *device, slc_place to, size_t size, const void *pattern,
                             size_t pattern_size) {
    if (!pattern) return fail(SLC_INVALID, "pattern is NULL");
    if (!pattern_size || size % pattern_size)
        return fail(SLC_INVALID, "pattern_size is %zu, which does not divide the size, %zu", pattern_size, size);
    if (pattern_size > MAX_VALUE_BYTES)
        return fail(SLC_LIMIT, "pattern_size is %zu, but the limit is %d", pattern_size, MAX_VALUE_BYTES);
    slc_status status = draft_start(made, COMMAND_FILL, pattern_size, 0, 1);
    if (status) return status;

    operation *fill = made->request.operation;
    status =
        take_place(made, device, "to", to, SLC_DISCARD, region_of_bytes(0, size), &fill->fill.to, &fill->fill.to_kind);
    fill->kind = OPERATION_FILL;
    fill->fill.size = size;
    fill->fill.pattern_size = pattern_size;
    memcpy(fill->data, pattern, pattern_size);
    made->request.shape = mix(COMMAND_FILL, fill->fill.to_kind + 4 * pattern_size);
    if (!size) draft_empty(made);
    return status;
}

slc_status slc_fill(slc_queue *queue, slc_place to, size_t size, const void *pattern, size_t pattern_size,
                    const slc_submit *submit) {
    submission next;
    draft made;
    draft_init(&made);
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) status = resolve_size(&size, to, to);
    if (!status) status = draft_fill(&made, queue->device, to, size, pattern, pattern_size);
    return answer(__func__, submit_draft(&next, &made, status));
}

slc_status slc_prefetch(slc_queue *queue, slc_buffer *buffer, size_t offset, size_t size, const slc_submit *submit) {
    submission next;
    draft made;
    draft_init(&made);
    slc_arg range = slc_part(buffer, SLC_READ, offset, size);
    slc_status status = submit_begin(&next, queue, submit, 0);
    if (!status) status = draft_start(&made, COMMAND_PREFETCH, 0, 0, 1);
    if (!status) status = draft_use(&made, queue->handle.context, &range, 0);
    return answer(__func__, submit_draft(&next, &made, status));
}
