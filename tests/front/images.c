/* Images and samplers. */
#include "client.h"

static const cl_image_format BYTE_PIXELS = {CL_RGBA, CL_UNSIGNED_INT8};

DEVICE_TEST(a_kernel_samples_an_image_with_the_programs_own_pitch) {
    set_up();
    float *pixels = test_memory(2 * 64);
    pixels[0] = 1, pixels[1] = 3, pixels[16] = 5, pixels[17] = 7;
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 2, 2, .image_row_pitch = 64};
    cl_mem image = keep_memory(
        clCreateImage(the.context, CL_MEM_USE_HOST_PTR, &(cl_image_format){CL_R, CL_FLOAT}, &shape, pixels, NULL));
    cl_sampler_properties linear[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler sampler = clCreateSamplerWithProperties(the.context, linear, NULL);
    cl_mem out = new_words(0);
    cl_kernel kernel = new_kernel("kernel void k(read_only image2d_t in, sampler_t how, global uint *out) {"
                                  "    *out = 1000 * read_imagef(in, how, (float2)(0.5f, 0.5f)).x; }",
                                  "k");
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof image, (void *)&image));
    CHECK_CL(clSetKernelArg(kernel, 1, sizeof sampler, (void *)&sampler));
    CHECK_CL(clSetKernelArg(kernel, 2, sizeof out, (void *)&out));
    CHECK_CL(clReleaseSampler(sampler));
    CHECK_CODE(clSetKernelArg(kernel, 0, sizeof out, (void *)&out), CL_INVALID_MEM_OBJECT, "\"image2d_t in\"");
    cl_kernel clone = keep_kernel(clCloneKernel(kernel, NULL));
    CHECK_CL(clEnqueueNDRangeKernel(the.queue, clone, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    CHECK_WORDS(out, i ? i : 4000);
}

DEVICE_TEST(a_fill_sets_its_region_of_a_volume_and_no_more) {
    set_up();
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, 4, 8, .image_depth = 8};
    cl_mem image =
        keep_memory(clCreateImage(the.context, CL_MEM_COPY_HOST_PTR, &BYTE_PIXELS, &shape, host_words(WORDS, 0), NULL));
    const size_t origin[] = {1, 2, 1}, region[] = {2, 5, 7}, zero[3] = {0}, whole[] = {4, 8, 8};
    CHECK_CL(clEnqueueFillImage(the.queue, image, (cl_uint[]){1, 2, 3, 999}, origin, region, 0, NULL, NULL));
    cl_mem copy = new_words(0);
    CHECK_CL(clEnqueueCopyImageToBuffer(the.queue, image, copy, zero, whole, 0, 0, NULL, NULL));
    CHECK_WORDS(copy, i % 4 - 1 < 2 && i / 4 % 8 - 2 < 5 && i >= 32 ? 0xff030201 : i);
    CHECK_CODE(clEnqueueFillImage(the.queue, image, (cl_uint[4]){0}, origin, whole, 0, NULL, NULL), CL_INVALID_VALUE,
               "region[0] is 4 from 1");
}

DEVICE_TEST(an_image_made_from_a_buffer_shares_its_bytes) {
    set_up();
    cl_mem buffer = new_words(0);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 16, 16, .buffer = buffer};
    cl_mem image = keep_memory(clCreateImage(the.context, 0, &BYTE_PIXELS, &shape, NULL, NULL));
    step(the.queue, buffer, 1, NULL, NULL);
    size_t pitch;
    uint32_t *mapped = clEnqueueMapImage(the.queue, image, CL_TRUE, CL_MAP_WRITE, (size_t[]){2, 3, 0},
                                         (size_t[]){2, 2, 1}, &pitch, NULL, 0, NULL, NULL, NULL);
    CHECK(mapped && pitch == 64);
    CHECK_EQ(mapped[17], stepped(67, 1));
    mapped[16] = 0;
    CHECK_CL(clEnqueueUnmapMemObject(the.queue, image, mapped, 0, NULL, NULL));
    CHECK_WORDS(buffer, i == 66 ? 0 : stepped(i, 1));
    shape.image_height = 17;
    CHECK_NOT_MADE(clCreateImage(the.context, 0, &BYTE_PIXELS, &shape, NULL, &error), CL_INVALID_IMAGE_SIZE, "1088");
}
