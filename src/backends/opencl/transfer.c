/* Copies and fills, between any two kinds of memory, in a lane's order. */
#include "backends/opencl/lane.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_DRIVER_PATTERN = 128,
    SEED_SIZE = 256 << 10,
    FEW_ROWS = 16 /* calls, which cost what making a stage does */
};

#define NO_EVENTS 0, NULL, NULL

typedef struct rectangle {
    size_t row_size, rows, to_pitch, from_pitch;
} rectangle;

/* At least one end is an object. */
static slc_status move_row(backend_lane *lane, const opencl_place *to, const opencl_place *from, size_t size) {
    opencl_device *device = lane->device;
    cl_command_queue queue = lane->queue;
    if (!from->object)
        return OPENCL_CALL(device, EnqueueWriteBuffer, queue, to->object, CL_FALSE, to->offset, size, from->host,
                           NO_EVENTS);
    if (!to->object)
        return OPENCL_CALL(device, EnqueueReadBuffer, queue, from->object, CL_FALSE, from->offset, size, to->host,
                           NO_EVENTS);
    return OPENCL_CALL(device, EnqueueCopyBuffer, queue, from->object, to->object, from->offset, to->offset, size,
                       NO_EVENTS);
}

static opencl_place advanced(const opencl_place *place, size_t bytes) {
    opencl_place later = *place;
    if (later.object)
        later.offset += bytes;
    else
        later.host += bytes;
    return later;
}

static slc_status move_rectangle(backend_lane *lane, const opencl_place *to, const opencl_place *from,
                                 rectangle shape) {
    opencl_device *device = lane->device;
    size_t to_origin[3] = {to->offset % shape.to_pitch, to->offset / shape.to_pitch, 0};
    size_t from_origin[3] = {from->offset % shape.from_pitch, from->offset / shape.from_pitch, 0};
    size_t region[3] = {shape.row_size, shape.rows, 1};
    if (!from->object)
        return OPENCL_CALL(device, EnqueueWriteBufferRect, lane->queue, to->object, CL_FALSE, to_origin, from_origin,
                           region, shape.to_pitch, 0, shape.from_pitch, 0, from->host, NO_EVENTS);
    if (!to->object)
        return OPENCL_CALL(device, EnqueueReadBufferRect, lane->queue, from->object, CL_FALSE, from_origin, to_origin,
                           region, shape.from_pitch, 0, shape.to_pitch, 0, to->host, NO_EVENTS);
    return OPENCL_CALL(device, EnqueueCopyBufferRect, lane->queue, from->object, to->object, from_origin, to_origin,
                       region, shape.from_pitch, 0, shape.to_pitch, 0, NO_EVENTS);
}

/* OpenCL asks only that a rectangle's own bytes lie inside its object. NVIDIA's driver also wants the whole pitch of
 * its last row there, and otherwise gives CL_INVALID_VALUE. */
static bool last_pitch_fits(const opencl_place *start, size_t rows, size_t pitch) {
    return !start->object || start->offset / pitch + rows <= start->object_size / pitch;
}

/* Within one object OpenCL wants equal pitches. Drivers also take it for an overlap if the rows interleave, and PoCL
 * if a row crosses a multiple of the pitch. */
static bool is_rectangle_allowed(const opencl_place *to, const opencl_place *from, rectangle shape) {
    if (to->object != from->object) return true;
    size_t pitch = shape.to_pitch, last_start = pitch - shape.row_size;
    size_t distance = to->offset > from->offset ? to->offset - from->offset : from->offset - to->offset;
    return pitch == shape.from_pitch && distance >= shape.rows * pitch && to->offset % pitch <= last_start &&
           from->offset % pitch <= last_start;
}

/* At least one end is an object. */
static slc_status move(backend_lane *lane, const opencl_place *to, const opencl_place *from, rectangle shape) {
    opencl_device *device = lane->device;
    /* NVIDIA's driver takes a write's bytes when it is enqueued, before an earlier read has brought them. */
    if (!from->object && lane->may_write_host && !device->base.info.shares_host_memory) {
        slc_status status = OPENCL_CALL(device, Finish, lane->queue);
        if (status) return status;
        lane->may_write_host = false;
    }
    lane->may_write_host |= !to->object;
    rectangle together = shape;
    if (shape.rows > 1 &&
        !(last_pitch_fits(to, shape.rows, shape.to_pitch) && last_pitch_fits(from, shape.rows, shape.from_pitch)))
        together.rows--;
    if (together.rows <= 1 || !is_rectangle_allowed(to, from, together)) together.rows = 0;
    slc_status status = together.rows ? move_rectangle(lane, to, from, together) : SLC_OK;
    for (size_t row = together.rows; !status && row < shape.rows; row++) {
        opencl_place row_to = advanced(to, row * shape.to_pitch), row_from = advanced(from, row * shape.from_pitch);
        status = move_row(lane, &row_to, &row_from, shape.row_size);
    }
    return status;
}

/* For what no one command moves: host memory to host memory, and many rows that may not go as a rectangle.
 * The driver keeps the stage until it is idle. */
static slc_status move_through_stage(backend_lane *lane, const opencl_place *to, const opencl_place *from,
                                     rectangle shape) {
    size_t width = shape.row_size;
    opencl_place stage = {.object_size = width * shape.rows};
    slc_status status = opencl_object_create(lane->device, CL_MEM_READ_WRITE, stage.object_size, NULL, &stage.object);
    if (status) return status;
    status = move(lane, &stage, from, (rectangle){width, shape.rows, width, shape.from_pitch});
    if (!status) status = move(lane, to, &stage, (rectangle){width, shape.rows, shape.to_pitch, width});
    OPENCL_RELEASE(lane->device, ReleaseMemObject, stage.object);
    return status;
}

/* Tells the driver which side of an alias wrote last, in the two ways that OpenCL defines: a write from the object's
 * own host memory, and a map for reading. A driver that works in place moves nothing. Rows go one by one, since the
 * bytes between them may be newer on the other side. */
static slc_status hand_over(backend_lane *lane, const opencl_place *alias, bool is_to_device, rectangle shape) {
    opencl_device *device = lane->device;
    slc_status status = SLC_OK;
    for (size_t row = 0; !status && row < shape.rows; row++) {
        size_t offset = alias->offset + row * shape.to_pitch;
        if (is_to_device) {
            status = OPENCL_CALL(device, EnqueueWriteBuffer, lane->queue, alias->object, CL_FALSE, offset,
                                 shape.row_size, alias->host + row * shape.to_pitch, NO_EVENTS);
            continue;
        }
        cl_int error;
        void *mapped = OPENCL_MAKE(device, EnqueueMapBuffer, &error, lane->queue, alias->object, CL_FALSE, CL_MAP_READ,
                                   offset, shape.row_size, NO_EVENTS);
        status = opencl_check("clEnqueueMapBuffer", error);
        if (!status) status = OPENCL_CALL(device, EnqueueUnmapMemObject, lane->queue, alias->object, mapped, NO_EVENTS);
    }
    return status;
}

slc_status opencl_copy(backend_lane *lane, const operation *copy) {
    opencl_place to, from;
    slc_status status = opencl_locate(lane->device, copy->copy.to, &to);
    if (!status) status = opencl_locate(lane->device, copy->copy.from, &from);
    if (status) return status;
    rectangle shape = {copy->copy.row_size, copy->copy.rows, copy->copy.to_pitch, copy->copy.from_pitch};
    if (shape.to_pitch == shape.row_size && shape.from_pitch == shape.row_size)
        shape = (rectangle){shape.row_size * shape.rows, 1, 0, 0};

    bool is_to_device = opencl_is_made_up(copy->copy.to);
    if (copy->copy.aliased) return hand_over(lane, is_to_device ? &to : &from, is_to_device, shape);
    bool is_direct = (to.object || from.object) && (shape.rows <= FEW_ROWS || is_rectangle_allowed(&to, &from, shape));
    return is_direct ? move(lane, &to, &from, shape) : move_through_stage(lane, &to, &from, shape);
}

/* Uploads some repeats of the pattern, and spreads them: on the device by doubling what is there. */
static slc_status fill_from_seed(backend_lane *lane, const opencl_place *to, const operation *fill) {
    size_t size = fill->fill.size, pattern_size = fill->fill.pattern_size;
    size_t seed_size = size < SEED_SIZE ? size : (SEED_SIZE + pattern_size - 1) / pattern_size * pattern_size;
    char *repeats = malloc(seed_size);
    if (!repeats) return fail_no_memory();
    for (size_t at = 0; at < seed_size; at += pattern_size) memcpy(repeats + at, fill->data, pattern_size);
    opencl_place seed = {0};
    slc_status status =
        opencl_object_create(lane->device, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, seed_size, repeats, &seed.object);
    free(repeats);
    if (status) return status;

    for (size_t done = 0, step; !status && done < size; done += step) {
        bool doubles = done && to->object;
        step = doubles ? done : seed_size;
        if (step > size - done) step = size - done;
        opencl_place rest = advanced(to, done);
        status = move_row(lane, &rest, doubles ? to : &seed, step);
    }
    OPENCL_RELEASE(lane->device, ReleaseMemObject, seed.object);
    return status;
}

slc_status opencl_fill(backend_lane *lane, const operation *fill) {
    opencl_place to;
    slc_status status = opencl_locate(lane->device, fill->fill.to, &to);
    if (status) return status;
    lane->may_write_host |= !to.object;
    size_t pattern_size = fill->fill.pattern_size;
    bool is_power_of_two = !(pattern_size & (pattern_size - 1));
    if (!to.object || !is_power_of_two || pattern_size > MAX_DRIVER_PATTERN || to.offset % pattern_size)
        return fill_from_seed(lane, &to, fill);
    return OPENCL_CALL(lane->device, EnqueueFillBuffer, lane->queue, to.object, fill->data, pattern_size, to.offset,
                       fill->fill.size, NO_EVENTS);
}
