/* Turns a fill's color into a pixel, as write_image would. */
#include "front/opencl/memory.h"

#include <CL/cl_half.h>
#include <math.h>

/* For each channel as it is stored, its place in a color. */
static const char *channels_of(slc_channel_order order) {
    switch (order) {
    case SLC_ORDER_A: return "3";
    case SLC_ORDER_RG: return "01";
    case SLC_ORDER_RA: return "03";
    case SLC_ORDER_RGBA: return "0123";
    case SLC_ORDER_BGRA: return "2103";
    case SLC_ORDER_ARGB: return "3012";
    default: return "0";
    }
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

static int64_t scale(float value, float least, float one) {
    return isnan(value) ? 0 : lrintf(fminf(fmaxf(value, least), 1) * one);
}

static int64_t convert(slc_channel_type type, const void *component) {
    union {
        float real;
        int32_t whole;
        uint32_t natural;
    } given;
    memcpy(&given, component, sizeof given);
    switch (type) {
    case SLC_CHANNEL_SNORM8: return scale(given.real, -1, INT8_MAX);
    case SLC_CHANNEL_SNORM16: return scale(given.real, -1, INT16_MAX);
    case SLC_CHANNEL_UNORM8: return scale(given.real, 0, UINT8_MAX);
    case SLC_CHANNEL_UNORM16: return scale(given.real, 0, UINT16_MAX);
    case SLC_CHANNEL_INT8: return clamp(given.whole, INT8_MIN, INT8_MAX);
    case SLC_CHANNEL_INT16: return clamp(given.whole, INT16_MIN, INT16_MAX);
    case SLC_CHANNEL_UINT8: return clamp(given.natural, 0, UINT8_MAX);
    case SLC_CHANNEL_UINT16: return clamp(given.natural, 0, UINT16_MAX);
    case SLC_CHANNEL_HALF: return cl_half_from_float(given.real, CL_HALF_RTE);
    default: return given.natural;
    }
}

void pixel_from_color(const slc_image *layout, const void *color, unsigned char pixel[16]) {
    const char *channels = channels_of(layout->order);
    size_t count = strlen(channels), size = layout->pixel_size / count;
    for (size_t i = 0; i < count; i++) {
        int64_t value = convert(layout->type, (const char *)color + sizeof(float) * (size_t)(channels[i] - '0'));
        memcpy(pixel + i * size, &value, size); /* its low bytes come first */
    }
}
