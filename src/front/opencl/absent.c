/* The calls of optional features that the driver lacks, each with the refusal that OpenCL 3.0 lays down for that. They
 * exist because loaders call through the table without looking, and programs link to them. */
#include "front/opencl/context.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static cl_int lack(const char *call, const void *about, object_kind kind, cl_int error, const char *feature) {
    cl_int invalid = object_check(about, kind, "the first argument");
    return answer(call, about, invalid ? invalid : refuse(error, "sluice has no %s", feature));
}

static void *lack_to_make(const char *call, cl_context context, cl_int error, const char *feature, cl_int *error_out) {
    error = lack(call, context, KIND_CONTEXT, error, feature);
    if (error_out) *error_out = error;
    return NULL;
}

/* ---- Parts of OpenCL itself ---- */

cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties, cl_uint room,
                          cl_device_id *devices, cl_uint *count_out) {
    return lack(__func__, device, KIND_DEVICE, CL_INVALID_VALUE, "sub-devices");
}

cl_int clCreateSubDevicesEXT(cl_device_id device, const cl_device_partition_property_ext *properties, cl_uint room,
                             cl_device_id *devices, cl_uint *count_out) {
    return lack(__func__, device, KIND_DEVICE, CL_INVALID_VALUE, "sub-devices");
}

cl_int clRetainDeviceEXT(cl_device_id device) { return clRetainDevice(device); }
cl_int clReleaseDeviceEXT(cl_device_id device) { return clReleaseDevice(device); }

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old) {
    return lack(__func__, queue, KIND_QUEUE, CL_INVALID_OPERATION, "way to change a queue's properties");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device, cl_command_queue queue) {
    return lack(__func__, context, KIND_CONTEXT, CL_INVALID_OPERATION, "queues on the device");
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
                    const cl_pipe_properties *properties, cl_int *error_out) {
    return lack_to_make(__func__, context, CL_INVALID_OPERATION, "pipes", error_out);
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info name, size_t size, void *value, size_t *size_out) {
    return lack(__func__, pipe, KIND_MEMORY, CL_INVALID_MEM_OBJECT, "pipes");
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count, const cl_device_id *devices,
                                             const char *names, cl_int *error_out) {
    cl_int error = object_is(context, KIND_CONTEXT) ? context_check_devices(context, count, devices) : CL_SUCCESS;
    return lack_to_make(__func__, context, error ? error : CL_INVALID_VALUE, "built-in kernels", error_out);
}

cl_int clSetProgramReleaseCallback(cl_program program, void(CL_CALLBACK *notify)(cl_program, void *), void *data) {
    return lack(__func__, program, KIND_PROGRAM, CL_INVALID_OPERATION, "destructors at program scope");
}

/* ---- Sharing with OpenGL and EGL. No context is made from one of theirs. ---- */

#define GRAPHICS "sharing with graphics APIs"

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer, cl_int *error_out) {
    return lack_to_make(__func__, context, CL_INVALID_CONTEXT, GRAPHICS, error_out);
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer, cl_int *error_out) {
    return lack_to_make(__func__, context, CL_INVALID_CONTEXT, GRAPHICS, error_out);
}

#define FROM_TEXTURE(name)                                                                                             \
    cl_mem name(cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint texture,           \
                cl_int *error_out) {                                                                                   \
        return lack_to_make(__func__, context, CL_INVALID_CONTEXT, GRAPHICS, error_out);                               \
    }
FROM_TEXTURE(clCreateFromGLTexture)
FROM_TEXTURE(clCreateFromGLTexture2D)
FROM_TEXTURE(clCreateFromGLTexture3D)

#define HAND_OVER(name)                                                                                                \
    cl_int name(cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_uint wait_count,                      \
                const cl_event *wait_list, cl_event *event) {                                                          \
        return lack(__func__, queue, KIND_QUEUE, CL_INVALID_CONTEXT, GRAPHICS);                                        \
    }
HAND_OVER(clEnqueueAcquireGLObjects)
HAND_OVER(clEnqueueReleaseGLObjects)
HAND_OVER(clEnqueueAcquireEGLObjectsKHR)
HAND_OVER(clEnqueueReleaseEGLObjectsKHR)

cl_int clGetGLObjectInfo(cl_mem memory, cl_gl_object_type *type, cl_GLuint *name) {
    return lack(__func__, memory, KIND_MEMORY, CL_INVALID_GL_OBJECT, GRAPHICS);
}

cl_int clGetGLTextureInfo(cl_mem memory, cl_gl_texture_info name, size_t size, void *value, size_t *size_out) {
    return lack(__func__, memory, KIND_MEMORY, CL_INVALID_GL_OBJECT, GRAPHICS);
}

cl_int clGetGLContextInfoKHR(const cl_context_properties *properties, cl_gl_context_info name, size_t size, void *value,
                             size_t *size_out) {
    return CL_INVALID_OPERATION;
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *error_out) {
    return lack_to_make(__func__, context, CL_INVALID_CONTEXT, GRAPHICS, error_out);
}

cl_mem clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR display, CLeglImageKHR image, cl_mem_flags flags,
                               const cl_egl_image_properties_khr *properties, cl_int *error_out) {
    return lack_to_make(__func__, context, CL_INVALID_CONTEXT, GRAPHICS, error_out);
}

cl_event clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display,
                                     cl_int *error_out) {
    return lack_to_make(__func__, context, CL_INVALID_CONTEXT, GRAPHICS, error_out);
}

/* NOLINTEND(misc-unused-parameters) */
