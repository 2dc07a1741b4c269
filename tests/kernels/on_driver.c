#include "kernels/on_driver.h"

#include <string.h>

cl_command_queue driver_queue;
static cl_device_id device;
static cl_context context;

void driver_require(const char *call, cl_int status) {
    if (status != CL_SUCCESS) job_fail("%s gave %d", call, status);
}

cl_command_queue driver_create_queue(cl_command_queue_properties properties) {
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, properties, &status);
    driver_require("clCreateCommandQueue", status);
    return queue;
}

static bool find_device(const char *wanted, char *name, size_t size) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    if (clGetPlatformIDs(16, platforms, &count)) return false;
    for (cl_uint i = 0; i < count && i < 16; i++) {
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL)) continue;
        CL(clGetDeviceInfo(device, CL_DEVICE_NAME, size, name, NULL));
        if (!wanted || strstr(name, wanted)) return true;
    }
    return false;
}

const char *driver_open(const char *wanted) {
    static char name[256];
    cl_int status;
    if (context) return name;
    if (!find_device(wanted, name, sizeof name)) return NULL;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    driver_require("clCreateContext", status);
    driver_queue = driver_create_queue(0);
    return name;
}

static cl_program try_build(const job *work, const char *more_flags, char *log, size_t log_size) {
    cl_int status;
    char flags[1024];
    const char *source = work->source, *slash = strrchr(work->path, '/');
    int length = snprintf(flags, sizeof flags, "-w %s %s", work->flags, more_flags);
    if (slash) snprintf(flags + length, sizeof flags - length, " -I %.*s", (int)(slash - work->path), work->path);
    cl_program program = clCreateProgramWithSource(context, 1, &source, &work->source_size, &status);
    driver_require("clCreateProgramWithSource", status);
    if (clBuildProgram(program, 1, &device, flags, NULL, NULL) == CL_SUCCESS) return program;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log_size, log, NULL);
    CL(clReleaseProgram(program));
    return NULL;
}

cl_program driver_build(const job *work) {
    static char log[1 << 18];
    bool wants_groups = strstr(work->source, "WITHOUT_GROUP_FUNCTIONS");
    const char *version = strstr(work->flags, "-cl-std=") ? "" : wants_groups ? "-cl-std=CL2.0" : "-cl-std=CL1.2";
    cl_program program = try_build(work, version, log, sizeof log);
    if (!program && wants_groups) program = try_build(work, "-cl-std=CL1.2 -DWITHOUT_GROUP_FUNCTIONS", log, sizeof log);
    if (!program) job_fail("the driver cannot build %s:\n%.1000s", work->path, log);
    return program;
}

cl_kernel driver_kernel(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    driver_require("clCreateKernel", status);
    return kernel;
}

cl_mem driver_buffer(size_t size, const void *initial) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, initial ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)initial, &status);
    driver_require("clCreateBuffer", status);
    return buffer;
}

void driver_read(cl_mem buffer, void *to, size_t size) {
    CL(clEnqueueReadBuffer(driver_queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL));
}

static void set_sampler(cl_kernel kernel, cl_uint index, uint32_t flags) {
    cl_int status;
    cl_sampler sampler = clCreateSampler(context, flags & SLC_NORMALIZED_COORDS, CL_ADDRESS_NONE + (flags & 14) / 2,
                                         flags & SLC_FILTER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    driver_require("clCreateSampler", status);
    CL(clSetKernelArg(kernel, index, sizeof(cl_sampler), &sampler));
}

/* A driver's image has memory of its own, so its pixels are copied in before the launch, and perhaps back after it. */
static cl_mem copy_to_image(const driver_run *run, const job_arg *arg) {
    cl_int status;
    job_pixels pixels = job_pixels_of(arg);
    size_t sides[] = {pixels.layout.width, pixels.layout.height, pixels.layout.depth};
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D + pixels.geometry, sides[0], sides[1], sides[2],
                                 .image_array_size = sides[pixels.geometry == JOB_1D_ARRAY ? 1 : 2]};
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){pixels.layout.order, pixels.layout.type}, &description,
                                 NULL, &status);
    driver_require("clCreateImage", status);
    CL(clEnqueueCopyBufferToImage(driver_queue, run->buffers[arg->number], image, pixels.offset, (size_t[3]){0}, sides,
                                  0, NULL, NULL));
    return image;
}

static void copy_from_image(const driver_run *run, const job_arg *arg, cl_mem image) {
    job_pixels pixels = job_pixels_of(arg);
    size_t sides[] = {pixels.layout.width, pixels.layout.height, pixels.layout.depth};
    if (arg->kind == JOB_WRITE_IMAGE)
        CL(clEnqueueCopyImageToBuffer(driver_queue, image, run->buffers[arg->number], (size_t[3]){0}, sides,
                                      pixels.offset, 0, NULL, NULL));
    CL(clReleaseMemObject(image));
}

void driver_run_open(driver_run *run, const job *work) {
    cl_program program = driver_build(work);
    *run = (driver_run){.work = work};
    for (size_t i = 0; i < work->buffer_count; i++) run->buffers[i] = driver_buffer(work->sizes[i], work->contents[i]);
    for (size_t i = 0; i < work->step_count; i++) {
        cl_kernel kernel = run->kernels[i] = driver_kernel(program, work->steps[i].kernel);
        for (cl_uint k = 0; k < work->steps[i].arg_count; k++) {
            const job_arg *arg = &work->steps[i].args[k];
            if (arg->kind == JOB_READ || arg->kind == JOB_WRITE)
                CL(clSetKernelArg(kernel, k, sizeof(cl_mem), &run->buffers[arg->number]));
            else if (arg->kind == JOB_SAMPLER)
                set_sampler(kernel, k, arg->number);
            else if (!job_is_image(arg))
                CL(clSetKernelArg(kernel, k, arg->number, arg->kind == JOB_VALUE ? arg->value : NULL));
        }
    }
    CL(clReleaseProgram(program));
}

void driver_run_submit(driver_run *run) {
    for (size_t i = 0; i < run->work->step_count; i++) {
        const slc_range *range = &run->work->steps[i].range;
        const job_step *step = &run->work->steps[i];
        cl_uint k = 0; /* a launch has at most one image */
        while (k < step->arg_count && !job_is_image(&step->args[k])) k++;
        cl_mem image = k < step->arg_count ? copy_to_image(run, &step->args[k]) : NULL;
        if (image) CL(clSetKernelArg(run->kernels[i], k, sizeof(cl_mem), &image));
        bool offset = range->offset[0] || range->offset[1] || range->offset[2];
        CL(clEnqueueNDRangeKernel(driver_queue, run->kernels[i], range->dimensions, offset ? range->offset : NULL,
                                  range->size, range->group[0] ? range->group : NULL, 0, NULL, NULL));
        if (image) copy_from_image(run, &step->args[k], image);
    }
}

void driver_run_close(driver_run *run) {
    for (size_t i = 0; i < run->work->step_count; i++) CL(clReleaseKernel(run->kernels[i]));
    for (size_t i = 0; i < run->work->buffer_count; i++) CL(clReleaseMemObject(run->buffers[i]));
}
