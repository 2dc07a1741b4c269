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
    cl_program program = try_build(work, wants_groups ? "-cl-std=CL2.0" : "-cl-std=CL1.2", log, sizeof log);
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
            else
                CL(clSetKernelArg(kernel, k, arg->number, arg->kind == JOB_VALUE ? arg->value : NULL));
        }
    }
    CL(clReleaseProgram(program));
}

void driver_run_submit(driver_run *run) {
    for (size_t i = 0; i < run->work->step_count; i++) {
        const slc_range *range = &run->work->steps[i].range;
        bool offset = range->offset[0] || range->offset[1] || range->offset[2];
        CL(clEnqueueNDRangeKernel(driver_queue, run->kernels[i], range->dimensions, offset ? range->offset : NULL,
                                  range->size, range->group[0] ? range->group : NULL, 0, NULL, NULL));
    }
}

void driver_run_close(driver_run *run) {
    for (size_t i = 0; i < run->work->step_count; i++) CL(clReleaseKernel(run->kernels[i]));
    for (size_t i = 0; i < run->work->buffer_count; i++) CL(clReleaseMemObject(run->buffers[i]));
}
