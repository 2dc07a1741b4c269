/* Images of each geometry, in the formats that drivers share, read through every kind of sampler and written. */
#include "differential/compare.h"

#include <math.h>

enum { WIDTH = 5, HEIGHT = 3, DEPTH = 4, PIXELS = WIDTH * HEIGHT * DEPTH, POINTS = 64, PART = POINTS * 16 };

static const char SOURCE[] =
    "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n"
    "#define READ(name, function, T) kernel void name(read_only IMAGE image, sampler_t sampler, int how, \\\n"
    "        global const float4 *points, float4 scale, global T *out, int first) { \\\n"
    "    int i = get_global_id(0); \\\n"
    "    float4 at = points[i]; \\\n"
    "    int4 near = convert_int4_rtn(at), inside = clamp(near, (int4)0, (int4)(4, 2, 3, 0)); \\\n"
    "    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST; \\\n"
    "    out[first + i] = how == 0 ? function(image, sampler, (at * scale).AXES) : how == 1 ? \\\n"
    "        function(image, sampler, near.AXES) : how == 2 ? function(image, edge, at.AXES) : function(image, "
    "inside.AXES); }\n"
    "READ(read_f, read_imagef, float4) READ(read_i, read_imagei, int4) READ(read_ui, read_imageui, uint4)\n"
    "#define WRITE(name, function, color) kernel void name(write_only IMAGE image, global const float4 *points) { \\\n"
    "    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0); \\\n"
    "    float4 v = points[at.x + 5 * (at.y + 3 * at.z)]; \\\n"
    "    function(image, at.AXES, color); }\n"
    "WRITE(write_f, write_imagef, v / 4) WRITE(write_i, write_imagei, convert_int4(v * v * v * 300))\n"
    "WRITE(write_ui, write_imageui, convert_uint4(v * v * v * v * 300))\n"
    "kernel void ask(read_only IMAGE image, global int *out, int first) {\n"
    "    out += 4 * first;\n"
    "    out[0] = get_image_width(image), out[1] = get_image_channel_order(image) - CLK_RGBA;\n"
    "    out[2] = get_image_channel_data_type(image) == CLK_UNORM_INT8, out[3] = LAST_SIDE;\n"
    "}\n";

typedef struct geometry {
    const char *type, *axes, *last_side;
    job_geometry kind;
    uint32_t dimensions, axis_count;
} geometry;

typedef struct trial {
    const char *what;
    size_t first, size;
    float tolerance; /* zero to compare bytes */
} trial;

static const char *trial_differs(const void *part, const outcome *found, const outcome *expected) {
    const trial *of = part;
    const unsigned char *ours = (const unsigned char *)found->bytes + of->first;
    const unsigned char *theirs = (const unsigned char *)expected->bytes + of->first;
    for (size_t i = 0; i + 4 <= of->size; i += 4) {
        float a, b;
        uint32_t bits[2];
        memcpy(&a, ours + i, 4), memcpy(&b, theirs + i, 4), memcpy(bits, &a, 4), memcpy(bits + 1, &b, 4);
        if (bits[0] != bits[1] && !(of->tolerance && fabsf(a - b) <= of->tolerance))
            return test_format("%s: word %zu is %g (%#x), not %g (%#x)", of->what, i / 4, a, bits[0], b, bits[1]);
    }
    return NULL;
}

static const char *suffix_for(slc_channel_type type) {
    return type < SLC_CHANNEL_INT8 || type > SLC_CHANNEL_UINT32 ? "f" : type <= SLC_CHANNEL_INT32 ? "i" : "ui";
}

/* Each type in turn, with orders that go round at another pace. */
static slc_image layout_for(const geometry *g, size_t turn) {
    static const slc_channel_order orders[] = {SLC_ORDER_RGBA, SLC_ORDER_R, SLC_ORDER_RGBA, SLC_ORDER_RG,
                                               SLC_ORDER_BGRA};
    slc_channel_order order = orders[turn % COUNT_OF(orders)];
    slc_channel_type type =
        (slc_channel_type)(turn % 12 < 4 ? SLC_CHANNEL_SNORM8 + turn % 12 : SLC_CHANNEL_INT8 - 4 + turn % 12);
    slc_image image;
    CHECK_OK(slc_image_describe(order, order == SLC_ORDER_BGRA ? SLC_CHANNEL_UNORM8 : type, WIDTH,
                                g->axis_count > 1 ? HEIGHT : 1, g->axis_count > 2 ? DEPTH : 1, &image));
    return image;
}

static job *start_job(const geometry *g, uint32_t *pixels, uint32_t *points, uint32_t *output) {
    uint64_t random = test_seed();
    job *work = job_create("images.cl", SOURCE,
                           test_format("-DIMAGE=%s -DAXES=%s -DLAST_SIDE=%s", g->type, g->axes, g->last_side));
    /* As halves or as floats, these bits are numbers below two. */
    uint32_t *words = job_buffer(work, (size_t)PIXELS * 16, pixels);
    for (size_t i = 0; i < (size_t)PIXELS * 4; i++)
        words[i] = ((uint32_t)job_random(&random) & 0xbfffbfff) | 0x30003000;
    /* None is near the border between two pixels or two layers. */
    float *at = job_buffer(work, (size_t)POINTS * 16, points);
    for (size_t i = 0; i < (size_t)POINTS * 4; i++) at[i] = (float)(job_random(&random) % 88) / 8 - 3 + 1.f / 16;
    job_buffer(work, (size_t)JOB_MAX_STEPS * PART, output);
    return work;
}

static void compare_trials(job *work, uint32_t output, const trial *trials) {
    comparison *results = compare_job(work, output);
    for (size_t k = 0; k < work->step_count; k++) compare_part(results, trial_differs, &trials[k]);
    require_no_differences();
}

static void compare_reads(const geometry *g) {
    static const uint32_t modes[] = {SLC_ADDRESS_CLAMP_TO_EDGE,
                                     SLC_ADDRESS_CLAMP,
                                     SLC_ADDRESS_CLAMP | SLC_NORMALIZED_COORDS,
                                     SLC_ADDRESS_CLAMP_TO_EDGE | SLC_NORMALIZED_COORDS,
                                     SLC_ADDRESS_REPEAT | SLC_NORMALIZED_COORDS,
                                     SLC_ADDRESS_MIRRORED_REPEAT | SLC_NORMALIZED_COORDS};
    uint32_t pixels, points, output;
    trial trials[JOB_MAX_STEPS];
    job *work = start_job(g, &pixels, &points, &output);
    for (int k = 0, filtered = 0; k < JOB_MAX_STEPS; k++) {
        slc_image image = layout_for(g, (size_t)k);
        bool is_float = *suffix_for(image.type) == 'f';
        int how = k < 48 ? 0 : 1 + k % 3, turn = is_float ? filtered++ : 2 * k;
        bool filters = is_float && !how && turn % 2;
        uint32_t sampler = modes[how ? k % 2 : turn / 2 % 6] | (filters ? SLC_FILTER_LINEAR : SLC_FILTER_NEAREST);
        float scale[4] = {1, 1, 1, 1}, sides[] = {WIDTH, HEIGHT, DEPTH};
        for (uint32_t d = 0; sampler & SLC_NORMALIZED_COORDS && d < g->dimensions; d++) scale[d] /= sides[d];
        job_launch(work, test_format("read_%s", suffix_for(image.type)), slc_range1(POINTS),
                   JOB_ARGS(job_image(JOB_READ_IMAGE, pixels, 0, g->kind, image), job_sampler(sampler), job_int(how),
                            job_read(points), job_value(scale, sizeof scale), job_write(output), job_int(k * POINTS)));
        /* GPUs filter with weights of 8 bits. */
        trials[k] = (trial){test_format("%s of order %#x and type %#x, sampler %#x, form %d", g->type, image.order,
                                        image.type, sampler, how),
                            (size_t)k * PART, PART,
                            filters    ? 0.02f
                            : is_float ? 1e-6f
                                       : 0};
    }
    compare_trials(work, output, trials);
}

static void compare_writes(const geometry *g) {
    uint32_t pixels, points, output;
    trial trials[JOB_MAX_STEPS];
    job *work = start_job(g, &pixels, &points, &output);
    for (int k = 0; k < JOB_MAX_STEPS; k++) {
        slc_image image = layout_for(g, (size_t)k);
        if (k < 60)
            job_launch(
                work, test_format("write_%s", suffix_for(image.type)),
                slc_range3(image.width, image.height, image.depth),
                JOB_ARGS(job_image(JOB_WRITE_IMAGE, output, (uint32_t)k * PART, g->kind, image), job_read(points)));
        else
            job_launch(
                work, "ask", slc_range1(1),
                JOB_ARGS(job_image(JOB_READ_IMAGE, pixels, 0, g->kind, image), job_write(output), job_int(k * POINTS)));
        trials[k] = (trial){test_format("%s of order %#x and type %#x, step %d", g->type, image.order, image.type, k),
                            (size_t)k * PART, PART, 0};
    }
    compare_trials(work, output, trials);
}

static void compare(geometry g) {
    compare_reads(&g);
    compare_writes(&g);
}

DEVICE_TEST(images_of_one_dimension_agree) { compare((geometry){"image1d_t", "x", "0", JOB_1D, 1, 1}); }
DEVICE_TEST(images_of_two_dimensions_agree) {
    compare((geometry){"image2d_t", "xy", "get_image_dim(image).y", JOB_2D, 2, 2});
}
DEVICE_TEST(images_of_three_dimensions_agree) {
    compare((geometry){"image3d_t", "xyzw", "get_image_depth(image)", JOB_3D, 3, 3});
}
DEVICE_TEST(arrays_of_rows_agree) {
    need_intels_driver("the right alpha for a 1-D array without that channel"); /* NVIDIA's gives 0, not 1 */
    compare((geometry){"image1d_array_t", "xy", "get_image_array_size(image)", JOB_1D_ARRAY, 1, 2});
}
DEVICE_TEST(arrays_of_images_agree) {
    compare((geometry){"image2d_array_t", "xyzw", "get_image_array_size(image)", JOB_2D_ARRAY, 2, 3});
}
