/* Reading, writing, copying and filling buffers. */
#include "front/opencl/storage.h"

static cl_int transfer(command *next, cl_mem buffer, host_access access, size_t offset, size_t size, void *host) {
    char *address;
    cl_int error = buffer_check(next, buffer, "buffer", access);
    if (!error) error = host ? memory_check_range(buffer, offset, size) : refuse(CL_INVALID_VALUE, "ptr is NULL");
    if (!error) error = storage_use(buffer, next, &address);
    if (error) return error;
    address += offset;
    return access == HOST_READS ? submit_copy(next, host, address, size) : submit_copy(next, address, host, size);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void *host, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_READ_BUFFER, blocks, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : transfer(&next, buffer, HOST_READS, offset, size, host));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void *host, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_WRITE_BUFFER, blocks, WAIT_ARGUMENTS);
    if (!error) error = transfer(&next, buffer, HOST_WRITES, offset, size, (void *)host);
    return command_end(__func__, &next, error);
}

static cl_int refuse_overlap(void) { return refuse(CL_MEM_COPY_OVERLAP, "the source and the destination overlap"); }

cl_int copy_buffer(command *next, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size) {
    char *source, *target;
    cl_int error = buffer_check(next, from, "src_buffer", HOST_NONE);
    if (!error) error = buffer_check(next, to, "dst_buffer", HOST_NONE);
    if (!error) error = size ? memory_check_range(from, from_offset, size) : refuse(CL_INVALID_VALUE, "size is 0");
    if (!error) error = memory_check_range(to, to_offset, size);
    if (error) return error;
    size_t read = from->offset + from_offset, written = to->offset + to_offset;
    if (from->root == to->root && read < written + size && written < read + size) return refuse_overlap();
    error = storage_use(from, next, &source);
    if (!error) error = storage_use(to, next, &target);
    return error ? error : submit_copy(next, target + to_offset, source + from_offset, size);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_COPY_BUFFER, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : copy_buffer(&next, from, to, from_offset, to_offset, size));
}

cl_int fill_buffer(command *next, cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset, size_t size) {
    char *address;
    cl_int error = buffer_check(next, buffer, "buffer", HOST_NONE);
    if (!error) error = memory_check_range(buffer, offset, size);
    if (!error && pattern_size && offset % pattern_size)
        error =
            refuse(CL_INVALID_VALUE, "offset is %zu, which is no multiple of pattern_size, %zu", offset, pattern_size);
    if (!error) error = storage_use(buffer, next, &address);
    return error ? error : submit_fill(next, address + offset, size, pattern, pattern_size);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                           size_t offset, size_t size, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_FILL_BUFFER, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next,
                       error ? error : fill_buffer(&next, buffer, pattern, pattern_size, offset, size));
}

/* A context has one device, so there is nowhere to move to. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                  cl_mem_migration_flags flags, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_FALSE, WAIT_ARGUMENTS);
    if (!error && (!count || !objects)) error = refuse(CL_INVALID_VALUE, "the list of memory objects is empty");
    if (!error && flags & ~(cl_bitfield)(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        error = refuse(CL_INVALID_VALUE, "the flags, 0x%lX, have unknown bits", (unsigned long)flags);
    for (cl_uint i = 0; !error && i < count; i++)
        error = object_check_in(next.context, objects[i], KIND_MEMORY, "a memory object");
    return command_end(__func__, &next, error);
}

/* ---- Rectangles ---- */

/* The offset of a point in a box. Gives false if that overflows. */
static bool locate(box within, const size_t point[3], size_t *offset) {
    size_t rows, slices;
    return !__builtin_mul_overflow(point[1], within.row_pitch, &rows) &&
           !__builtin_mul_overflow(point[2], within.slice_pitch, &slices) &&
           !__builtin_add_overflow(point[0], rows, offset) && !__builtin_add_overflow(*offset, slices, offset);
}

/* Fills in the pitches that are zero. `buffer` is NULL for the host's end. */
static cl_int check_rectangle(cl_mem buffer, const size_t *origin, const size_t *region, box *end, size_t *offset) {
    if (!origin || !region) return refuse(CL_INVALID_VALUE, "an origin or the region is NULL");
    if (!region[0] || !region[1] || !region[2]) return refuse(CL_INVALID_VALUE, "a side of the region is 0");
    if (!end->row_pitch) end->row_pitch = region[0];
    size_t slice, span;
    bool fits = !__builtin_mul_overflow(region[1], end->row_pitch, &slice);
    if (!end->slice_pitch) end->slice_pitch = slice;
    if (!fits || !locate(*end, origin, offset) ||
        !locate(*end, (size_t[]){region[0], region[1] - 1, region[2] - 1}, &span))
        return refuse(CL_INVALID_VALUE, "the rectangle overflows a size_t");
    if (end->row_pitch < region[0] || end->slice_pitch < slice || end->slice_pitch % end->row_pitch)
        return refuse(CL_INVALID_VALUE,
                      "the pitches, %zu and %zu, do not suit rows of %zu bytes and slices of %zu rows", end->row_pitch,
                      end->slice_pitch, region[0], region[1]);
    return buffer ? memory_check_range(buffer, *offset, span) : CL_SUCCESS;
}

static cl_int transfer_rectangle(command *next, cl_mem buffer, host_access access, const size_t *origin,
                                 const size_t *host_origin, const size_t *region, box stored, box host) {
    size_t offset, host_offset;
    cl_int error = buffer_check(next, buffer, "buffer", access);
    if (!error && !host.start) error = refuse(CL_INVALID_VALUE, "ptr is NULL");
    if (!error) error = check_rectangle(buffer, origin, region, &stored, &offset);
    if (!error) error = check_rectangle(NULL, host_origin, region, &host, &host_offset);
    if (!error) error = storage_use(buffer, next, &stored.start);
    if (error) return error;
    stored.start += offset;
    host.start += host_offset;
    return submit_box_copy(next, access == HOST_READS ? host : stored, access == HOST_READS ? stored : host, region);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t *origin,
                               const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *host, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_READ_BUFFER_RECT, blocks, WAIT_ARGUMENTS);
    if (!error)
        error = transfer_rectangle(&next, buffer, HOST_READS, origin, host_origin, region,
                                   (box){NULL, row_pitch, slice_pitch}, (box){host, host_row_pitch, host_slice_pitch});
    return command_end(__func__, &next, error);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t *origin,
                                const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *host, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_WRITE_BUFFER_RECT, blocks, WAIT_ARGUMENTS);
    if (!error)
        error = transfer_rectangle(&next, buffer, HOST_WRITES, origin, host_origin, region,
                                   (box){NULL, row_pitch, slice_pitch},
                                   (box){(char *)host, host_row_pitch, host_slice_pitch});
    return command_end(__func__, &next, error);
}

static const char *row_at(box of, const size_t *region, size_t row) {
    return of.start + row / region[1] * of.slice_pitch + row % region[1] * of.row_pitch;
}

/* Each box's rows rise, so one pass over both finds any that meet. */
static bool rectangles_overlap(box a, box b, const size_t *region) {
    size_t rows = region[1] * region[2];
    for (size_t i = 0, j = 0; i < rows && j < rows;) {
        const char *first = row_at(a, region, i), *second = row_at(b, region, j);
        if (first < second + region[0] && second < first + region[0]) return true;
        ++*(first < second ? &i : &j);
    }
    return false;
}

cl_int copy_buffer_rect(command *next, cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                        const size_t *region, box source, box target) {
    size_t from_offset, to_offset;
    cl_int error = buffer_check(next, from, "src_buffer", HOST_NONE);
    if (!error) error = buffer_check(next, to, "dst_buffer", HOST_NONE);
    if (!error) error = check_rectangle(from, from_origin, region, &source, &from_offset);
    if (!error) error = check_rectangle(to, to_origin, region, &target, &to_offset);
    if (!error && from == to && source.row_pitch != target.row_pitch && source.slice_pitch != target.slice_pitch)
        error = refuse(CL_INVALID_VALUE, "a copy within one buffer cannot change both pitches");
    if (!error) error = storage_use(from, next, &source.start);
    if (!error) error = storage_use(to, next, &target.start);
    if (error) return error;
    source.start += from_offset;
    target.start += to_offset;
    if (from->root == to->root && rectangles_overlap(source, target, region)) return refuse_overlap();
    return submit_box_copy(next, target, source, region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                               const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_COPY_BUFFER_RECT, CL_FALSE, WAIT_ARGUMENTS);
    if (!error)
        error =
            copy_buffer_rect(&next, from, to, from_origin, to_origin, region,
                             (box){NULL, from_row_pitch, from_slice_pitch}, (box){NULL, to_row_pitch, to_slice_pitch});
    return command_end(__func__, &next, error);
}
