/* How loaders and programs find the entry points: the table that starts every object, and the look-up by name. */
#include "front/opencl/command_buffer.h"

/* All of the table but Direct3D's, which no loader here has. */
// clang-format off
#define ENTRY_POINTS(X) \
    X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
    X(clCreateContextFromType) X(clRetainContext) X(clReleaseContext) X(clGetContextInfo) X(clCreateCommandQueue) \
    X(clRetainCommandQueue) X(clReleaseCommandQueue) X(clGetCommandQueueInfo) X(clSetCommandQueueProperty) \
    X(clCreateBuffer) X(clCreateImage2D) X(clCreateImage3D) X(clRetainMemObject) X(clReleaseMemObject) \
    X(clGetSupportedImageFormats) X(clGetMemObjectInfo) X(clGetImageInfo) X(clCreateSampler) X(clRetainSampler) \
    X(clReleaseSampler) X(clGetSamplerInfo) X(clCreateProgramWithSource) X(clCreateProgramWithBinary) \
    X(clRetainProgram) X(clReleaseProgram) X(clBuildProgram) X(clUnloadCompiler) X(clGetProgramInfo) \
    X(clGetProgramBuildInfo) X(clCreateKernel) X(clCreateKernelsInProgram) X(clRetainKernel) X(clReleaseKernel) \
    X(clSetKernelArg) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clWaitForEvents) X(clGetEventInfo) \
    X(clRetainEvent) X(clReleaseEvent) X(clGetEventProfilingInfo) X(clFlush) X(clFinish) X(clEnqueueReadBuffer) \
    X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueReadImage) X(clEnqueueWriteImage) \
    X(clEnqueueCopyImage) X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) X(clEnqueueMapBuffer) \
    X(clEnqueueMapImage) X(clEnqueueUnmapMemObject) X(clEnqueueNDRangeKernel) X(clEnqueueTask) \
    X(clEnqueueNativeKernel) X(clEnqueueMarker) X(clEnqueueWaitForEvents) X(clEnqueueBarrier) \
    X(clGetExtensionFunctionAddress) X(clCreateFromGLBuffer) X(clCreateFromGLTexture2D) X(clCreateFromGLTexture3D) \
    X(clCreateFromGLRenderbuffer) X(clGetGLObjectInfo) X(clGetGLTextureInfo) X(clEnqueueAcquireGLObjects) \
    X(clEnqueueReleaseGLObjects) X(clGetGLContextInfoKHR) X(clSetEventCallback) X(clCreateSubBuffer) \
    X(clSetMemObjectDestructorCallback) X(clCreateUserEvent) X(clSetUserEventStatus) X(clEnqueueReadBufferRect) \
    X(clEnqueueWriteBufferRect) X(clEnqueueCopyBufferRect) X(clCreateSubDevicesEXT) X(clRetainDeviceEXT) \
    X(clReleaseDeviceEXT) X(clCreateEventFromGLsyncKHR) X(clCreateSubDevices) X(clRetainDevice) X(clReleaseDevice) \
    X(clCreateImage) X(clCreateProgramWithBuiltInKernels) X(clCompileProgram) X(clLinkProgram) \
    X(clUnloadPlatformCompiler) X(clGetKernelArgInfo) X(clEnqueueFillBuffer) X(clEnqueueFillImage) \
    X(clEnqueueMigrateMemObjects) X(clEnqueueMarkerWithWaitList) X(clEnqueueBarrierWithWaitList) \
    X(clGetExtensionFunctionAddressForPlatform) X(clCreateFromGLTexture) X(clCreateFromEGLImageKHR) \
    X(clEnqueueAcquireEGLObjectsKHR) X(clEnqueueReleaseEGLObjectsKHR) X(clCreateEventFromEGLSyncKHR) \
    X(clCreateCommandQueueWithProperties) X(clCreatePipe) X(clGetPipeInfo) X(clSVMAlloc) X(clSVMFree) \
    X(clEnqueueSVMFree) X(clEnqueueSVMMemcpy) X(clEnqueueSVMMemFill) X(clEnqueueSVMMap) X(clEnqueueSVMUnmap) \
    X(clCreateSamplerWithProperties) X(clSetKernelArgSVMPointer) X(clSetKernelExecInfo) \
    X(clGetKernelSubGroupInfoKHR) X(clCloneKernel) X(clCreateProgramWithIL) X(clEnqueueSVMMigrateMem) \
    X(clGetDeviceAndHostTimer) X(clGetHostTimer) X(clGetKernelSubGroupInfo) X(clSetDefaultDeviceCommandQueue) \
    X(clSetProgramReleaseCallback) X(clSetProgramSpecializationConstant) X(clCreateBufferWithProperties) \
    X(clCreateImageWithProperties) X(clSetContextDestructorCallback)

#define EXTENSION_FUNCTIONS(X) \
    X(clIcdGetPlatformIDsKHR) X(clCreateProgramWithILKHR) X(clGetKernelSubGroupInfoKHR) X(clCreateCommandQueueWithPropertiesKHR) \
    X(clHostMemAllocINTEL) X(clDeviceMemAllocINTEL) X(clSharedMemAllocINTEL) X(clMemFreeINTEL) \
    X(clMemBlockingFreeINTEL) X(clGetMemAllocInfoINTEL) X(clSetKernelArgMemPointerINTEL) X(clEnqueueMemFillINTEL) \
    X(clEnqueueMemsetINTEL) X(clEnqueueMemcpyINTEL) X(clEnqueueMigrateMemINTEL) X(clEnqueueMemAdviseINTEL) \
    X(clGetDeviceCounterSLUICE)
// clang-format on

#define TABLE_FIELD(name) .name = (name),
const cl_icd_dispatch dispatch_table = {ENTRY_POINTS(TABLE_FIELD)};

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_size, const void *input, size_t size, void *value, size_t *size_out) {
    return clGetKernelSubGroupInfo(kernel, device, name, input_size, input, size, value, size_out);
}

cl_command_queue clCreateCommandQueueWithPropertiesKHR(cl_context context, cl_device_id device,
                                                       const cl_queue_properties_khr *properties, cl_int *error_out) {
    return clCreateCommandQueueWithProperties(context, device, properties, error_out);
}

/* Some loaders ask for clGetPlatformInfo this way too. */
void *clGetExtensionFunctionAddress(const char *name) {
#define NAMED(function) {#function, function},
    static const named_function own[] = {EXTENSION_FUNCTIONS(NAMED) NAMED(clGetPlatformInfo){0}};
    const named_function *tables[] = {own, command_buffer_functions, recording_functions, mutable_functions};
    for (size_t i = 0; name && i < COUNT_OF(tables); i++)
        for (const named_function *each = tables[i]; each->name; each++)
            if (!strcmp(name, each->name)) return each->address;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
    return object_is(platform, KIND_PLATFORM) ? clGetExtensionFunctionAddress(name) : NULL;
}
