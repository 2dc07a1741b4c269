/* Recording copies, fills and barriers into a command buffer. Each is the same command as on a queue. */
#include "front/opencl/command_buffer.h"
#include "front/opencl/memory.h"

#define BUFFER_PARAMETERS command_buffer *buffer, cl_command_queue queue, const cl_properties *properties
#define BUFFER_ARGUMENTS buffer, queue, properties

static cl_int begin(command *next, BUFFER_PARAMETERS, cl_command_type type, cl_uint sync_count,
                    const cl_uint *sync_list, mutable_launch **handle) {
    cl_int error = record_begin(next, buffer, queue, type, sync_count, sync_list);
    if (error || (!handle && !(properties && *properties))) return error;
    return refuse(CL_INVALID_VALUE, "only a kernel has properties or a mutable handle");
}

static cl_int record_barrier(BUFFER_PARAMETERS, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_BARRIER, sync_count, sync_list, handle);
    if (!error) error = submit_barrier(&next, sync_count);
    return record_end("clCommandBarrierWithWaitListKHR", &next, buffer, sync_point, error);
}

static cl_int record_copy(BUFFER_PARAMETERS, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,
                          SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_COPY_BUFFER, sync_count, sync_list, handle);
    if (!error) error = copy_buffer(&next, from, to, from_offset, to_offset, size);
    return record_end("clCommandCopyBufferKHR", &next, buffer, sync_point, error);
}

static cl_int record_rectangle(BUFFER_PARAMETERS, cl_mem from, cl_mem to, const size_t *from_origin,
                               const size_t *to_origin, const size_t *region, size_t from_row_pitch,
                               size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_COPY_BUFFER_RECT, sync_count, sync_list, handle);
    if (!error)
        error =
            copy_buffer_rect(&next, from, to, from_origin, to_origin, region,
                             (box){NULL, from_row_pitch, from_slice_pitch}, (box){NULL, to_row_pitch, to_slice_pitch});
    return record_end("clCommandCopyBufferRectKHR", &next, buffer, sync_point, error);
}

static cl_int record_fill(BUFFER_PARAMETERS, cl_mem to, const void *pattern, size_t pattern_size, size_t offset,
                          size_t size, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_FILL_BUFFER, sync_count, sync_list, handle);
    if (!error) error = fill_buffer(&next, to, pattern, pattern_size, offset, size);
    return record_end("clCommandFillBufferKHR", &next, buffer, sync_point, error);
}

static cl_int record_to_image(BUFFER_PARAMETERS, cl_mem from, cl_mem image, size_t offset, const size_t *origin,
                              const size_t *region, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_COPY_BUFFER_TO_IMAGE, sync_count, sync_list, handle);
    if (!error) error = copy_image_and_buffer(&next, image, from, origin, region, offset);
    return record_end("clCommandCopyBufferToImageKHR", &next, buffer, sync_point, error);
}

static cl_int record_from_image(BUFFER_PARAMETERS, cl_mem image, cl_mem to, const size_t *origin, const size_t *region,
                                size_t offset, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_COPY_IMAGE_TO_BUFFER, sync_count, sync_list, handle);
    if (!error) error = copy_image_and_buffer(&next, image, to, origin, region, offset);
    return record_end("clCommandCopyImageToBufferKHR", &next, buffer, sync_point, error);
}

static cl_int record_image_copy(BUFFER_PARAMETERS, cl_mem from, cl_mem to, const size_t *from_origin,
                                const size_t *to_origin, const size_t *region, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_COPY_IMAGE, sync_count, sync_list, handle);
    if (!error) error = copy_image(&next, from, to, from_origin, to_origin, region);
    return record_end("clCommandCopyImageKHR", &next, buffer, sync_point, error);
}

static cl_int record_image_fill(BUFFER_PARAMETERS, cl_mem image, const void *color, const size_t *origin,
                                const size_t *region, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_FILL_IMAGE, sync_count, sync_list, handle);
    if (!error) error = fill_image(&next, image, color, origin, region);
    return record_end("clCommandFillImageKHR", &next, buffer, sync_point, error);
}

static cl_int record_pointer_copy(BUFFER_PARAMETERS, void *to, const void *from, size_t size, SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_SVM_MEMCPY, sync_count, sync_list, handle);
    if (!error) error = copy_pointers(&next, to, from, size);
    return record_end("clCommandSVMMemcpyKHR", &next, buffer, sync_point, error);
}

static cl_int record_pointer_fill(BUFFER_PARAMETERS, void *to, const void *pattern, size_t pattern_size, size_t size,
                                  SYNC_PARAMETERS) {
    command next;
    cl_int error = begin(&next, BUFFER_ARGUMENTS, CL_COMMAND_SVM_MEMFILL, sync_count, sync_list, handle);
    if (!error) error = fill_pointer(&next, to, pattern, pattern_size, size);
    return record_end("clCommandSVMMemFillKHR", &next, buffer, sync_point, error);
}

const named_function recording_functions[] = {{"clCommandBarrierWithWaitListKHR", record_barrier},
                                              {"clCommandCopyBufferKHR", record_copy},
                                              {"clCommandCopyBufferRectKHR", record_rectangle},
                                              {"clCommandFillBufferKHR", record_fill},
                                              {"clCommandCopyBufferToImageKHR", record_to_image},
                                              {"clCommandCopyImageToBufferKHR", record_from_image},
                                              {"clCommandCopyImageKHR", record_image_copy},
                                              {"clCommandFillImageKHR", record_image_fill},
                                              {"clCommandSVMMemcpyKHR", record_pointer_copy},
                                              {"clCommandSVMMemFillKHR", record_pointer_fill},
                                              {0}};
