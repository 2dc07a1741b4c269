/* Images as arguments. What the image functions compute is compared with drivers in ../differential. */
#include "support/fixture.h"

static const char SOURCE[] =
    "uint at(image2d_t from, sampler_t sampler, int2 place) { return read_imageui(from, sampler, place).x; }\n"
    "kernel void shift(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {\n"
    "    int2 place = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imageui(to, place, at(from, sampler, place + (int2)(1, 0)));\n"
    "}\n"
    "kernel void twice(read_write image1d_buffer_t both) {\n"
    "    int x = get_global_id(0);\n"
    "    write_imageui(both, x, 2 * read_imageui(both, x));\n"
    "}\n";

enum { EDGE = SLC_ADDRESS_CLAMP_TO_EDGE | SLC_FILTER_NEAREST };

static slc_image words_in(size_t width, size_t height) {
    slc_image image;
    CHECK_OK(slc_image_describe(SLC_ORDER_R, SLC_CHANNEL_UINT32, width, height, 1, &image));
    return image;
}

static slc_status shift(slc_kernel *kernel, slc_arg from, slc_image layout, slc_arg to, slc_image to_layout) {
    return slc_launch(the.queue, kernel, slc_range2(to_layout.width, to_layout.height),
                      SLC_ARGS(from, slc_layout(&layout), slc_sampler(EDGE), to, slc_layout(&to_layout)), NULL);
}

DEVICE_TEST(an_image_is_ordered_as_its_buffer) {
    set_up();
    slc_program *program = new_program(SOURCE);
    slc_buffer *in = new_blank(BYTES), *out = new_blank(BYTES);
    slc_image square = words_in(32, 32), row = words_in(WORDS, 1);
    CHECK_EQ(slc_image_size(&square), BYTES);
    count_from(the.queue, in, 0, NULL);
    CHECK_OK(shift(kernel_of(program, "shift"), slc_read(in), square, slc_discard(out), square));
    CHECK_OK(slc_launch(the.queue, kernel_of(program, "twice"), slc_range1(WORDS),
                        SLC_ARGS(slc_write(out), slc_layout(&row)), NULL));
    CHECK_WORDS(out, 2 * (i + (i % 32 < 31)));
}

DEVICE_TEST(an_image_may_be_a_tile) {
    set_up();
    slc_buffer *in = new_words(WORDS, 0), *out = new_blank(64);
    slc_image part = words_in(4, 4);
    part.row_pitch = 128;
    CHECK_OK(shift(kernel_of(new_program(SOURCE), "shift"), slc_tile(in, SLC_READ, 8, 16, 4, 128), part,
                   slc_discard(out), words_in(4, 4)));
    CHECK_WORDS(out, 2 + i / 4 * 32 + i % 4 + (i % 4 < 3));
}

DEVICE_TEST(a_layout_that_does_not_fit_is_refused) {
    set_up();
    slc_kernel *kernel = kernel_of(new_program(SOURCE), "shift");
    slc_arg in = slc_read(new_words(WORDS, 0)), out = slc_discard(new_blank(BYTES));
    slc_image fit = words_in(32, 32), wrong = fit;
    CHECK_ERROR(shift(kernel, in, words_in(32, 33), out, fit), SLC_INVALID,
                "\"read_only image2d_t from\": the image spans 4224 bytes");
    CHECK_ERROR(shift(kernel, slc_tile(in.value.buffer, SLC_READ, 0, 64, 32, 128), fit, out, fit), SLC_INVALID,
                "outside its tile");
    CHECK_ERROR(shift(kernel, slc_part(in.value.buffer, SLC_READ, 2, 64), words_in(4, 4), out, fit), SLC_INVALID,
                "multiple of its 4-byte pixels");
    CHECK_ERROR(shift(kernel, slc_pointer(NULL), fit, out, fit), SLC_INVALID, "cannot be NULL");
    wrong.row_pitch = 64;
    CHECK_ERROR(shift(kernel, in, wrong, out, fit), SLC_INVALID, "leave room for a row");
    wrong = fit, wrong.depth = 2;
    CHECK_ERROR(shift(kernel, in, wrong, out, fit), SLC_INVALID, "too many dimensions");
    wrong = fit, wrong.pixel_size = 2;
    CHECK_ERROR(shift(kernel, in, wrong, out, fit), SLC_INVALID, "the format's is 4");
    CHECK_ERROR(slc_launch(the.queue, kernel, slc_range1(1), SLC_ARGS(in, slc_sampler(EDGE), out), NULL), SLC_INVALID,
                "each image is two");
    CHECK_REFUSED(slc_image_describe((slc_channel_order)1, SLC_CHANNEL_FLOAT, 1, 1, 1, &wrong), SLC_UNSUPPORTED);
    CHECK_INVALID(slc_image_describe(SLC_ORDER_R, SLC_CHANNEL_FLOAT, 1, 0, 1, &wrong));
    CHECK_REFUSED(slc_image_describe(SLC_ORDER_RGBA, SLC_CHANNEL_FLOAT, 1 << 29, 2, 1, &wrong), SLC_LIMIT);
}
