/* Making and describing images. The runtime keeps an image as rows of pixels, with whatever pitches the program gave.
 */
#include "front/opencl/memory.h"

static const cl_channel_order ORDERS[] = {CL_RGBA, CL_BGRA, CL_ARGB,      CL_R,         CL_A,
                                          CL_RG,   CL_RA,   CL_INTENSITY, CL_LUMINANCE, CL_DEPTH};
static const cl_channel_type TYPES[] = {CL_UNORM_INT8,     CL_UNORM_INT16,    CL_SNORM_INT8,   CL_SNORM_INT16,
                                        CL_SIGNED_INT8,    CL_SIGNED_INT16,   CL_SIGNED_INT32, CL_UNSIGNED_INT8,
                                        CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_HALF_FLOAT,   CL_FLOAT};

static bool is_image_type(cl_mem_object_type type) {
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

/* Whether OpenCL allows the pair. */
static bool is_format(cl_image_format format) {
    cl_channel_order order = format.image_channel_order;
    cl_channel_type type = format.image_channel_data_type;
    if (order < CL_R || order > CL_ABGR || type < CL_SNORM_INT8 || type > CL_UNORM_INT_101010_2) return false;
    bool is_packed = type >= CL_UNORM_SHORT_565 && type <= CL_UNORM_INT_101010;
    if (is_packed != (order == CL_RGB || order == CL_RGBx)) return false;
    switch (order) {
    case CL_BGRA:
    case CL_ARGB:
        return type == CL_UNORM_INT8 || type == CL_SNORM_INT8 || type == CL_SIGNED_INT8 || type == CL_UNSIGNED_INT8;
    case CL_INTENSITY:
    case CL_LUMINANCE: return type <= CL_UNORM_INT16 || type == CL_HALF_FLOAT || type == CL_FLOAT;
    case CL_DEPTH: return type == CL_UNORM_INT16 || type == CL_FLOAT;
    default: return true;
    }
}

static bool is_supported(cl_device_id device, cl_image_format format, cl_mem_object_type type) {
    bool is_flat = type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    if (format.image_channel_order == CL_DEPTH && !(is_flat && device_has(device, "cl_khr_depth_images"))) return false;
    return device->has_images && is_format(format) &&
           !slc_image_describe((slc_channel_order)format.image_channel_order,
                               (slc_channel_type)format.image_channel_data_type, 1, 1, 1, &(slc_image){0});
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
                                  cl_image_format *formats, cl_uint *count_out) {
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = memory_check_flags(flags & ~(cl_mem_flags)CL_MEM_KERNEL_READ_AND_WRITE);
    if (!error && !is_image_type(type)) error = refuse(CL_INVALID_VALUE, "0x%X is no type of image", type);
    if (!error && formats && !room) error = refuse(CL_INVALID_VALUE, "num_entries is 0");
    if (error) return answer(__func__, context, error);
    cl_uint count = 0;
    for (size_t i = 0; i < COUNT_OF(ORDERS) * COUNT_OF(TYPES); i++) {
        cl_image_format each = {ORDERS[i / COUNT_OF(TYPES)], TYPES[i % COUNT_OF(TYPES)]};
        if (!is_supported(context->device, each, type)) continue;
        if (formats && count < room) formats[count] = each;
        count++;
    }
    if (count_out) *count_out = count;
    return CL_SUCCESS;
}

/* ---- Creating ---- */

typedef struct shape {
    size_t sides[3], row_pitch, slice_pitch, size;
    slc_image layout;
} shape;

static cl_int take_sides(const cl_image_desc *given, size_t sides[3]) {
    cl_mem_object_type type = given->image_type;
    size_t most[3] = {MOST_IMAGE_SIDE, MOST_IMAGE_SIDE, MOST_VOLUME_SIDE};
    sides[0] = given->image_width;
    sides[1] = type < CL_MEM_OBJECT_IMAGE1D ? given->image_height : 1;
    sides[2] = type == CL_MEM_OBJECT_IMAGE3D ? given->image_depth : 1;
    if (type == CL_MEM_OBJECT_IMAGE3D) most[0] = most[1] = MOST_VOLUME_SIDE;
    if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY) sides[2] = given->image_array_size;
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) sides[1] = given->image_array_size, most[1] = MOST_VOLUME_SIDE;
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) most[0] = MOST_BUFFER_PIXELS;
    for (size_t i = 0; i < 3; i++)
        if (!sides[i] || sides[i] > most[i])
            return refuse(CL_INVALID_IMAGE_SIZE, "side %zu of the image is %zu, but must be from 1 to %zu", i, sides[i],
                          most[i]);
    return CL_SUCCESS;
}

static cl_int take_pitches(const cl_image_desc *given, bool has_bytes, shape *made) {
    bool is_line_array = given->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    size_t pixel = made->layout.pixel_size, row = made->sides[0] * pixel;
    size_t given_slice = image_has_slices(given->image_type) ? given->image_slice_pitch : 0;
    if (!has_bytes && (given->image_row_pitch || given_slice))
        return refuse(CL_INVALID_IMAGE_DESCRIPTOR, "there are pitches, but no host_ptr that they describe");
    size_t row_pitch = given->image_row_pitch ? given->image_row_pitch : row;
    size_t slice = row_pitch * (is_line_array ? 1 : made->sides[1]), slice_pitch = given_slice ? given_slice : slice;
    if (row_pitch > UINT32_MAX || (image_has_slices(given->image_type) && slice_pitch > UINT32_MAX))
        return refuse(CL_INVALID_IMAGE_SIZE, "a row or a slice must have less than 4 GiB");
    if (row_pitch < row || row_pitch % pixel || slice_pitch < slice || slice_pitch % row_pitch)
        return refuse(CL_INVALID_IMAGE_DESCRIPTOR,
                      "the pitches, %zu and %zu, do not suit rows of %zu pixels of %zu bytes", row_pitch, slice_pitch,
                      made->sides[0], pixel);
    made->row_pitch = is_line_array ? slice_pitch : row_pitch;
    made->slice_pitch = is_line_array ? slice_pitch * made->sides[1] : slice_pitch;
    made->size = made->slice_pitch * made->sides[2];
    made->layout.row_pitch = (uint32_t)made->row_pitch;
    made->layout.slice_pitch = made->sides[2] > 1 ? (uint32_t)made->slice_pitch : 0;
    return CL_SUCCESS;
}

static cl_int take_shape(cl_device_id device, const cl_image_format *format, const cl_image_desc *given, bool has_bytes,
                         shape *made) {
    if (!device->has_images) return refuse(CL_INVALID_OPERATION, "the device has no images");
    if (!format || !is_format(*format))
        return refuse(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is NULL, or is no format of OpenCL's");
    if (!given || !is_image_type(given->image_type) || given->num_mip_levels || given->num_samples)
        return refuse(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc needs a type of image, and no mip levels or samples");
    if (!is_supported(device, *format, given->image_type))
        return refuse(CL_IMAGE_FORMAT_NOT_SUPPORTED, "channel order 0x%X with type 0x%X is not supported",
                      format->image_channel_order, format->image_channel_data_type);
    cl_int error = take_sides(given, made->sides);
    if (error) return error;
    if (translate(slc_image_describe((slc_channel_order)format->image_channel_order,
                                     (slc_channel_type)format->image_channel_data_type, made->sides[0], made->sides[1],
                                     made->sides[2], &made->layout)))
        return CL_INVALID_IMAGE_SIZE;
    return take_pitches(given, has_bytes || given->buffer, made);
}

static cl_int check_parent(cl_context context, const cl_image_desc *given, const shape *wanted) {
    cl_mem parent = given->buffer;
    bool is_flat = given->image_type == CL_MEM_OBJECT_IMAGE2D;
    if (object_check_in(context, parent, KIND_MEMORY, "the image's buffer")) return CL_INVALID_IMAGE_DESCRIPTOR;
    if (!is_flat && given->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return refuse(CL_INVALID_IMAGE_DESCRIPTOR, "only a 2D image or a 1D image buffer is made from another object");
    if (memory_is_image(parent) && !(is_flat && parent->type == CL_MEM_OBJECT_IMAGE2D &&
                                     parent->row_pitch == wanted->row_pitch && parent->size == wanted->size))
        return refuse(CL_INVALID_IMAGE_DESCRIPTOR, "an image is made from another only if both are 2D, of one size");
    if (wanted->size > parent->size)
        return refuse(CL_INVALID_IMAGE_SIZE, "the image has %zu bytes, but its buffer %zu", wanted->size, parent->size);
    return CL_SUCCESS;
}

static cl_int create(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *given,
                     void *host, cl_mem *made) {
    shape wanted;
    cl_int error = take_shape(context->device, format, given, host, &wanted);
    if (error) return error;
    if (given->buffer || given->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        error = check_parent(context, given, &wanted);
        if (!error) error = memory_create_view(given->buffer, given->image_type, flags, 0, wanted.size, made);
    } else if (wanted.size > device_largest_allocation(context->device)) {
        error = refuse(CL_INVALID_IMAGE_SIZE, "the image has %zu bytes, but the limit is %zu", wanted.size,
                       device_largest_allocation(context->device));
    } else {
        error = memory_create_root(context, given->image_type, flags, wanted.size, host, made);
    }
    if (error) return error;
    (*made)->layout = wanted.layout;
    (*made)->row_pitch = wanted.row_pitch;
    (*made)->slice_pitch = wanted.slice_pitch;
    return CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   const cl_image_format *format, const cl_image_desc *given, void *host,
                                   cl_int *error_out) {
    cl_mem made = NULL;
    cl_int error = memory_check_request(context, properties, flags, host);
    if (!error) error = create(context, flags, format, given, host, &made);
    if (!error) made->has_properties = properties;
    return answer_with("clCreateImage", context, error, error_out, made);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *given,
                     void *host, cl_int *error_out) {
    return clCreateImageWithProperties(context, NULL, flags, format, given, host, error_out);
}

/* The calls of OpenCL 1.1 have one code for all that is wrong with the sizes. */
static cl_mem create_as_of_old(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                               cl_image_desc given, void *host, cl_int *error_out) {
    cl_mem made = clCreateImage(context, flags, format, &given, host, error_out);
    if (error_out && *error_out == CL_INVALID_IMAGE_DESCRIPTOR) *error_out = CL_INVALID_IMAGE_SIZE;
    return made;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t row_pitch, void *host, cl_int *error_out) {
    cl_image_desc given = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    return create_as_of_old(context, flags, format, given, host, error_out);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void *host,
                       cl_int *error_out) {
    cl_image_desc given = {CL_MEM_OBJECT_IMAGE3D,           width, height, depth, .image_row_pitch = row_pitch,
                           .image_slice_pitch = slice_pitch};
    return create_as_of_old(context, flags, format, given, host, error_out);
}

/* ---- Queries ---- */

static cl_int describe(cl_mem image, cl_image_info name, query to) {
    const slc_image *layout = &image->layout;
    bool is_line_array = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    size_t slice_pitch = is_line_array ? image->row_pitch : image_has_slices(image->type) ? image->slice_pitch : 0;
    size_t layers = is_line_array ? layout->height : image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? layout->depth : 0;
    switch (name) {
    case CL_IMAGE_FORMAT: return give(to, &(cl_image_format){layout->order, layout->type}, sizeof(cl_image_format));
    case CL_IMAGE_ELEMENT_SIZE: return GIVE(to, size_t, layout->pixel_size);
    case CL_IMAGE_ROW_PITCH: return GIVE(to, size_t, image->row_pitch);
    case CL_IMAGE_SLICE_PITCH: return GIVE(to, size_t, slice_pitch);
    case CL_IMAGE_WIDTH: return GIVE(to, size_t, layout->width);
    case CL_IMAGE_HEIGHT: return GIVE(to, size_t, image->type < CL_MEM_OBJECT_IMAGE1D ? layout->height : 0);
    case CL_IMAGE_DEPTH: return GIVE(to, size_t, image->type == CL_MEM_OBJECT_IMAGE3D ? layout->depth : 0);
    case CL_IMAGE_ARRAY_SIZE: return GIVE(to, size_t, layers);
    case CL_IMAGE_BUFFER: return GIVE(to, cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return GIVE(to, cl_uint, 0);
    default: return refuse_query(name);
    }
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(image, KIND_MEMORY, "image");
    if (!error && !memory_is_image(image)) error = refuse(CL_INVALID_MEM_OBJECT, "image is a buffer");
    return answer(__func__, image, error ? error : describe(image, name, (query){size, value, size_out}));
}
