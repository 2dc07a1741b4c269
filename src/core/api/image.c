/* Lays images out, and checks them as arguments: a range followed by its slc_image. The rest of the core knows nothing
 * of images. */
#include "core/api/launch_check.h"
#include "core/objects/buffer.h"

#include <string.h>

enum { LONGEST_SIDE = 1 << 30 /* pixels, so that a coordinate a little outside still fits an int */ };

static slc_status find_pixel_size(slc_channel_order order, slc_channel_type type, uint32_t *size) {
    /* By the distance from each enum's first value. */
    static const uint8_t channels[] = {1, 1, 2, 2, 0, 4, 4, 4, 1, 1, 0, 0, 0, 1};
    static const uint8_t bytes[] = {1, 2, 1, 2, 0, 0, 0, 1, 2, 4, 1, 2, 4, 2, 4};
    uint32_t i = (uint32_t)order - SLC_ORDER_R, j = (uint32_t)type - SLC_CHANNEL_SNORM8;
    *size = i < sizeof channels && j < sizeof bytes ? channels[i] * bytes[j] : 0;
    if (*size) return SLC_OK;
    return fail(SLC_UNSUPPORTED, "there is no image format of channel order 0x%X and channel type 0x%X",
                (unsigned)order, (unsigned)type);
}

static slc_status check_sides(size_t width, size_t height, size_t depth) {
    if (width - 1 < LONGEST_SIDE && height - 1 < LONGEST_SIDE && depth - 1 < LONGEST_SIDE) return SLC_OK;
    return fail(width && height && depth ? SLC_LIMIT : SLC_INVALID,
                "the image is %zu x %zu x %zu pixels, but each side must be from 1 to %d", width, height, depth,
                LONGEST_SIDE);
}

static slc_status describe(slc_channel_order order, slc_channel_type type, size_t width, size_t height, size_t depth,
                           slc_image *image) {
    if (!image) return fail(SLC_INVALID, "image is NULL");
    *image = (slc_image){0};
    uint32_t pixel;
    slc_status status = find_pixel_size(order, type, &pixel);
    if (!status) status = check_sides(width, height, depth);
    if (status) return status;
    uint64_t row = height > 1 || depth > 1 ? (uint64_t)width * pixel : 0, slice = depth > 1 ? row * height : 0;
    if (row > UINT32_MAX || slice > UINT32_MAX) return fail(SLC_LIMIT, "a row or a slice must have less than 4 GiB");
    *image = (slc_image){order,           type,  (uint32_t)width, (uint32_t)height,
                         (uint32_t)depth, pixel, (uint32_t)row,   (uint32_t)slice};
    return SLC_OK;
}

slc_status slc_image_describe(slc_channel_order order, slc_channel_type type, size_t width, size_t height, size_t depth,
                              slc_image *image) {
    return answer(__func__, describe(order, type, width, height, depth, image));
}

size_t slc_image_size(const slc_image *image) {
    if (!image || !image->width || !image->height || !image->depth) return 0;
    return (size_t)(image->depth - 1) * image->slice_pitch + (size_t)(image->height - 1) * image->row_pitch +
           (size_t)image->width * image->pixel_size;
}

static slc_status check_layout(const slc_image *image, const lang_parameter *pixels) {
    uint32_t pixel;
    slc_status status = find_pixel_size(image->order, image->type, &pixel);
    if (!status) status = check_sides(image->width, image->height, image->depth);
    if (status) return status;
    if (pixel != image->pixel_size)
        return fail(SLC_INVALID, "pixel_size is %u, but the format's is %u", image->pixel_size, pixel);
    if ((pixels->image_axes < 2 && image->height > 1) || (pixels->image_axes < 3 && image->depth > 1))
        return fail(SLC_INVALID, "the image is %u x %u x %u pixels, which is too many dimensions", image->width,
                    image->height, image->depth);
    size_t row = (size_t)image->width * pixel, slice = (size_t)(image->height - 1) * image->row_pitch + row;
    if ((image->row_pitch | image->slice_pitch) % pixel || (image->height > 1 && image->row_pitch < row) ||
        (image->depth > 1 && image->slice_pitch < slice))
        return fail(SLC_INVALID, "the pitches, %u and %u, must be whole pixels, and leave room for a row and a slice",
                    image->row_pitch, image->slice_pitch);
    return SLC_OK;
}

/* Each of the image's steps goes either to another of the tile's rows, or along one. */
static bool fits_tile(const slc_image *image, const slc_arg *tile) {
    size_t steps[] = {(size_t)(image->height - 1) * image->row_pitch, (size_t)(image->depth - 1) * image->slice_pitch};
    size_t pitches[] = {image->row_pitch, image->slice_pitch}, rows = 1,
           size = (size_t)image->width * image->pixel_size;
    for (size_t i = 0; i < 2; i++) {
        if (pitches[i] % tile->pitch)
            size += steps[i];
        else
            rows += steps[i] / tile->pitch;
    }
    return rows <= tile->rows && size <= tile->size;
}

static slc_status check_argument(const lang_parameter *pixels, const slc_arg *args) {
    slc_image image;
    memcpy(&image, args[1].value.pointer, sizeof image);
    slc_status status = check_layout(&image, pixels);
    if (status) return status;
    uintptr_t start = (uintptr_t)args->value.pointer;
    if (args->kind == SLC_ARG_BUFFER) {
        const slc_buffer *buffer = args->value.buffer;
        bool has_gaps = args->pitch && args->pitch != args->size;
        size_t size = args->pitch                ? args->rows * args->size
                      : args->size == SLC_TO_END ? buffer->size - args->offset
                                                 : args->size;
        if (has_gaps ? !fits_tile(&image, args) : slc_image_size(&image) > size)
            return fail(SLC_INVALID, "the image spans %zu bytes, and reaches outside its %s of %zu",
                        slc_image_size(&image), has_gaps ? "tile" : "range", size);
        start = args->offset | buffer->wrapped_address;
    } else if (!start) {
        return fail(SLC_INVALID, "an image's pointer cannot be NULL");
    }
    return start % image.pixel_size
               ? fail(SLC_INVALID, "the image must start at a multiple of its %u-byte pixels", image.pixel_size)
               : SLC_OK;
}

slc_status launch_check_images(const lang_kernel *kernel, const slc_arg *args) {
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const lang_parameter *pixels = &kernel->parameters[i];
        slc_status status = pixels->image ? check_argument(pixels, &args[i]) : SLC_OK;
        if (status)
            return fail(status, "argument %zu of %s is \"%s\": %s", i, kernel->name, pixels->declaration,
                        error_message());
    }
    return SLC_OK;
}
