/* Maps and unmaps. Where the host cannot reach an object's bytes, a map copies them to a host view with the same
 * layout, and an unmap copies them back. Both are ordinary commands, so neither need block. */
#include "front/opencl/storage.h"

struct mapping {
    mapping *next;
    char *pointer;
    size_t offset, extent[3];
    bool is_written;
};

cl_uint mappings_count(cl_mem memory) {
    cl_uint count = 0;
    pthread_mutex_lock(&memory->object.context->lock);
    for (const mapping *each = memory->mappings; each; each = each->next) count++;
    pthread_mutex_unlock(&memory->object.context->lock);
    return count;
}

void mappings_free(cl_mem memory) {
    for (mapping *each = memory->mappings, *next; each; each = next) {
        next = each->next;
        free(each);
    }
}

static void add_mapping(cl_mem memory, mapping *added) {
    pthread_mutex_lock(&memory->object.context->lock);
    added->next = memory->mappings;
    memory->mappings = added;
    pthread_mutex_unlock(&memory->object.context->lock);
}

static mapping *take_mapping(cl_mem memory, const void *pointer) {
    pthread_mutex_lock(&memory->object.context->lock);
    mapping **link = &memory->mappings;
    while (*link && (*link)->pointer != pointer) link = &(*link)->next;
    mapping *found = *link;
    if (found) *link = found->next;
    pthread_mutex_unlock(&memory->object.context->lock);
    return found;
}

static box box_at(cl_mem memory, char *start) { return (box){start, memory->row_pitch, memory->slice_pitch}; }

cl_int mapping_check_flags(cl_map_flags flags) {
    if (flags <= CL_MAP_WRITE_INVALIDATE_REGION) return CL_SUCCESS;
    return refuse(CL_INVALID_VALUE, "map_flags, 0x%lX, has bits that are unknown or exclude each other",
                  (unsigned long)flags);
}

/* Completes `wanted`, whose offset and extent are set. */
static cl_int submit_map(command *next, cl_mem memory, cl_map_flags flags, mapping *wanted) {
    char *address, *view;
    wanted->is_written = flags != CL_MAP_READ;
    cl_int error = mapping_check_flags(flags);
    if (!error && flags & CL_MAP_READ) error = memory_check_access(memory, HOST_READS);
    if (!error && flags & ~(cl_map_flags)CL_MAP_READ) error = memory_check_access(memory, HOST_WRITES);
    if (!error) error = storage_use(memory, next, &address);
    if (!error) error = storage_host_view(memory, &view);
    if (error) return error;
    wanted->pointer = view + wanted->offset;
    if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return CL_SUCCESS;
    return submit_box_copy(next, box_at(memory, wanted->pointer), box_at(memory, address + wanted->offset),
                           wanted->extent);
}

static void *end_map(const char *call, command *next, cl_mem memory, cl_map_flags flags, mapping wanted, cl_int error,
                     cl_int *error_out) {
    mapping *made = error ? NULL : malloc(sizeof *made);
    if (!error) error = made ? submit_map(next, memory, flags, &wanted) : refuse_no_memory();
    error = command_end(call, next, error);
    if (error_out) *error_out = error;
    if (error || !made) {
        free(made);
        return NULL;
    }
    *made = wanted;
    add_mapping(memory, made);
    return wanted.pointer;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                         size_t size, WAIT_PARAMETERS, cl_int *error_out) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_MAP_BUFFER, blocks, WAIT_ARGUMENTS);
    if (!error) error = buffer_check(&next, buffer, "buffer", HOST_NONE);
    if (!error) error = size ? memory_check_range(buffer, offset, size) : refuse(CL_INVALID_VALUE, "size is 0");
    return end_map(__func__, &next, buffer, flags, (mapping){.offset = offset, .extent = {size, 1, 1}}, error,
                   error_out);
}

static cl_int give_pitches(cl_mem image, size_t *row_pitch, size_t *slice_pitch) {
    cl_int error = clGetImageInfo(image, CL_IMAGE_SLICE_PITCH, sizeof(size_t), slice_pitch, NULL);
    if (!error) error = clGetImageInfo(image, CL_IMAGE_ROW_PITCH, sizeof(size_t), row_pitch, NULL);
    if (error || (row_pitch && (slice_pitch || !image_has_slices(image->type)))) return error;
    return refuse(CL_INVALID_VALUE, "%s is NULL", row_pitch ? "image_slice_pitch" : "image_row_pitch");
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags, const size_t *origin,
                        const size_t *region, size_t *row_pitch, size_t *slice_pitch, WAIT_PARAMETERS,
                        cl_int *error_out) {
    command next;
    mapping wanted = {0};
    cl_int error = command_begin(&next, queue, CL_COMMAND_MAP_IMAGE, blocks, WAIT_ARGUMENTS);
    if (!error) error = image_check(&next, image, "image", HOST_NONE);
    if (!error) error = image_check_region(image, origin, region, &wanted.offset, wanted.extent);
    if (!error) error = give_pitches(image, row_pitch, slice_pitch);
    return end_map(__func__, &next, image, flags, wanted, error, error_out);
}

static cl_int submit_unmap(command *next, cl_mem memory, void *pointer) {
    mapping *ended = take_mapping(memory, pointer);
    if (!ended) return refuse(CL_INVALID_VALUE, "%p is not where the memory object is mapped", pointer);
    char *address;
    cl_int error = storage_use(memory, next, &address);
    if (!error && ended->is_written)
        error = submit_box_copy(next, box_at(memory, address + ended->offset), box_at(memory, pointer), ended->extent);
    if (error)
        add_mapping(memory, ended);
    else
        free(ended);
    return error;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_UNMAP_MEM_OBJECT, CL_FALSE, WAIT_ARGUMENTS);
    if (!error) error = object_check_in(next.context, memory, KIND_MEMORY, "memobj");
    return command_end(__func__, &next, error ? error : submit_unmap(&next, memory, pointer));
}
