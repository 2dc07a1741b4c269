/* Reading, writing, copying and filling images. All are copies of boxes. */
#include "front/opencl/storage.h"

cl_int image_check_region(cl_mem image, const size_t *origin, const size_t *region, size_t *offset, size_t extent[3]) {
    if (!origin || !region) return refuse(CL_INVALID_VALUE, "the origin or the region is NULL");
    const size_t sides[] = {image->layout.width, image->layout.height, image->layout.depth};
    for (size_t i = 0; i < 3; i++) {
        if (!region[i] || origin[i] > sides[i] || region[i] > sides[i] - origin[i])
            return refuse(CL_INVALID_VALUE, "region[%zu] is %zu from %zu, but that side of the image is %zu", i,
                          region[i], origin[i], sides[i]);
        extent[i] = region[i];
    }
    extent[0] *= image->layout.pixel_size;
    *offset = origin[0] * image->layout.pixel_size + origin[1] * image->row_pitch + origin[2] * image->slice_pitch;
    return CL_SUCCESS;
}

static cl_int use_region(command *next, cl_mem image, const size_t *origin, const size_t *region, box *found,
                         size_t extent[3]) {
    size_t offset;
    char *address;
    cl_int error = image_check_region(image, origin, region, &offset, extent);
    if (!error) error = storage_use(image, next, &address);
    if (!error) *found = (box){address + offset, image->row_pitch, image->slice_pitch};
    return error;
}

static cl_int take_host_pitches(cl_mem image, const size_t extent[3], box *host) {
    bool is_line_array = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    if (!host->row_pitch) host->row_pitch = extent[0];
    size_t slice = host->row_pitch * (is_line_array ? 1 : extent[1]);
    if (!host->slice_pitch || !image_has_slices(image->type)) host->slice_pitch = slice;
    if (host->row_pitch < extent[0] || host->slice_pitch < slice)
        return refuse(CL_INVALID_VALUE, "the pitches, %zu and %zu, leave no room for a row or a slice of the region",
                      host->row_pitch, host->slice_pitch);
    if (is_line_array) host->row_pitch = host->slice_pitch;
    return CL_SUCCESS;
}

static cl_int transfer(command *next, cl_mem image, host_access access, const size_t *origin, const size_t *region,
                       box host) {
    box stored;
    size_t extent[3];
    cl_int error = image_check(next, image, "image", access);
    if (!error && !host.start) error = refuse(CL_INVALID_VALUE, "ptr is NULL");
    if (!error) error = use_region(next, image, origin, region, &stored, extent);
    if (!error) error = take_host_pitches(image, extent, &host);
    if (error) return error;
    return submit_box_copy(next, access == HOST_READS ? host : stored, access == HOST_READS ? stored : host, extent);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch, void *host, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_READ_IMAGE, blocks, WAIT_ARGUMENTS);
    if (!error) error = transfer(&next, image, HOST_READS, origin, region, (box){host, row_pitch, slice_pitch});
    return command_end(__func__, &next, error);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t *origin,
                           const size_t *region, size_t row_pitch, size_t slice_pitch, const void *host,
                           WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_WRITE_IMAGE, blocks, WAIT_ARGUMENTS);
    if (!error)
        error = transfer(&next, image, HOST_WRITES, origin, region, (box){(char *)host, row_pitch, slice_pitch});
    return command_end(__func__, &next, error);
}

static bool regions_overlap(const size_t *first, const size_t *second, const size_t *region) {
    for (size_t i = 0; i < 3; i++)
        if (first[i] >= second[i] + region[i] || second[i] >= first[i] + region[i]) return false;
    return true;
}

cl_int copy_image(command *next, cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
                  const size_t *region) {
    box source, target;
    size_t extent[3];
    cl_int error = image_check(next, from, "src_image", HOST_NONE);
    if (!error) error = image_check(next, to, "dst_image", HOST_NONE);
    if (!error && (from->layout.order != to->layout.order || from->layout.type != to->layout.type))
        error = refuse(CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
    if (!error) error = use_region(next, from, from_origin, region, &source, extent);
    if (!error) error = use_region(next, to, to_origin, region, &target, extent);
    if (!error && from == to && regions_overlap(from_origin, to_origin, region))
        error = refuse(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    return error ? error : submit_box_copy(next, target, source, extent);
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                          const size_t *to_origin, const size_t *region, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_COPY_IMAGE, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : copy_image(&next, from, to, from_origin, to_origin, region));
}

cl_int copy_image_and_buffer(command *next, cl_mem image, cl_mem buffer, const size_t *origin, const size_t *region,
                             size_t offset) {
    box stored;
    size_t extent[3];
    char *address;
    cl_int error = image_check(next, image, "the image", HOST_NONE);
    if (!error) error = buffer_check(next, buffer, "the buffer", HOST_NONE);
    if (!error && image->parent == buffer) error = refuse(CL_INVALID_MEM_OBJECT, "the image was made from the buffer");
    if (!error) error = use_region(next, image, origin, region, &stored, extent);
    if (!error) error = memory_check_range(buffer, offset, extent[0] * extent[1] * extent[2]);
    if (!error) error = storage_use(buffer, next, &address);
    if (error) return error;
    box packed = {address + offset, extent[0], extent[0] * extent[1]};
    bool is_to_image = next->type == CL_COMMAND_COPY_BUFFER_TO_IMAGE;
    return submit_box_copy(next, is_to_image ? stored : packed, is_to_image ? packed : stored, extent);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, CL_FALSE, WAIT_ARGUMENTS);
    if (!error) error = copy_image_and_buffer(&next, image, buffer, origin, region, offset);
    return command_end(__func__, &next, error);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t *origin, const size_t *region, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, CL_FALSE, WAIT_ARGUMENTS);
    if (!error) error = copy_image_and_buffer(&next, image, buffer, origin, region, offset);
    return command_end(__func__, &next, error);
}

/* The runtime fills only runs of bytes. So the first run is filled, and copies then double what is done. */
cl_int fill_image(command *next, cl_mem image, const void *color, const size_t *origin, const size_t *region) {
    box stored;
    size_t extent[3];
    unsigned char pixel[16];
    cl_int error = image_check(next, image, "image", HOST_NONE);
    if (!error && !color) error = refuse(CL_INVALID_VALUE, "fill_color is NULL");
    if (!error) error = use_region(next, image, origin, region, &stored, extent);
    if (error) return error;
    pixel_from_color(&image->layout, color, pixel);
    const size_t pitches[] = {1, stored.row_pitch, stored.slice_pitch};
    for (size_t side = 1; side < 3 && extent[0] == pitches[side]; side++) extent[0] *= extent[side], extent[side] = 1;
    error = submit_fill(next, stored.start, extent[0], pixel, image->layout.pixel_size);
    size_t piece[3] = {extent[0], 1, 1};
    for (size_t side = 1; side < 3; piece[side] = extent[side], side++) {
        for (size_t done = 1; !error && done < extent[side]; done *= 2) {
            piece[side] = done < extent[side] - done ? done : extent[side] - done;
            box rest = {stored.start + done * pitches[side], stored.row_pitch, stored.slice_pitch};
            error = submit_box_copy(next, rest, stored, piece);
        }
    }
    return error;
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color, const size_t *origin,
                          const size_t *region, WAIT_PARAMETERS) {
    command next;
    cl_int error = command_begin(&next, queue, CL_COMMAND_FILL_IMAGE, CL_FALSE, WAIT_ARGUMENTS);
    return command_end(__func__, &next, error ? error : fill_image(&next, image, color, origin, region));
}
