/* Platforms and devices. Each of the runtime's devices is a platform of its own, so an OpenCL context has one device,
 * and a memory object one place. All share one slc_context, which lasts as long as the process. */
#ifndef SLUICE_FRONT_OPENCL_DEVICE_H
#define SLUICE_FRONT_OPENCL_DEVICE_H

#include "front/opencl/object.h"

enum {
    BASE_ALIGNMENT = 128, /* bytes: the size of the largest type, long16 */
    MOST_IMAGE_SIDE = 16384,
    MOST_VOLUME_SIDE = 2048, /* of a 3D image; also the layers of an array */
    MOST_BUFFER_PIXELS = 1 << 27,
    MOST_NAMES = 96
};

typedef struct name_list {
    cl_name_version items[MOST_NAMES];
    size_t count;
} name_list;

struct _cl_platform_id { /* NOLINT(bugprone-reserved-identifier): Khronos's headers name these structs */
    object object;
    cl_device_id device;
};

struct _cl_device_id { /* NOLINT(bugprone-reserved-identifier) */
    object object;
    cl_platform_id platform;
    slc_device *native;
    const slc_device_info *info;
    bool is_host; /* its kernels can use any memory of the process */
    bool has_images;
    name_list *extensions, *features;
    char *extension_text;
    char *build_flags;            /* define the macros of the extensions that only the driver knows of */
    _Atomic(slc_queue *) service; /* set once: see device_service */
};

/* Set once the first platform exists. */
extern slc_context *runtime;

/* Fills in all that follows from `native`. Gives false for want of memory. */
bool device_describe(cl_device_id device, slc_device *native);
bool device_has_type(cl_device_id device, cl_device_type type);
cl_int device_check_type(cl_device_type type);
/* Whether it has this extension, or this feature of OpenCL C. */
bool device_has(cl_device_id device, const char *name);
size_t device_largest_allocation(cl_device_id device);
cl_device_svm_capabilities device_svm(cl_device_id device);
/* An out-of-order queue for the driver's own commands, which wait for nothing of the program's. */
cl_int device_service(cl_device_id device, slc_queue **queue);

/* The driver's one function of its own: slc_device_counter. */
cl_int clGetDeviceCounterSLUICE(cl_device_id device, cl_uint counter, cl_ulong *total);

/* The first platform that has a device of this type, or else the first of all. NULL if there are none. */
cl_platform_id platform_default(cl_device_type type);

#endif
