/* Finding the devices, and the calls on platforms. */
#include "front/opencl/device.h"

#include <stdio.h>

enum { MOST_PLATFORMS = 64 };

slc_context *runtime;
static cl_platform_id platforms[MOST_PLATFORMS]; /* set once, with `runtime` */
static cl_uint platform_count;

static bool add_platform(slc_device *native) {
    cl_platform_id platform = object_create(KIND_PLATFORM, sizeof *platform, NULL, NULL);
    cl_device_id device = object_create(KIND_DEVICE, sizeof *device, NULL, NULL);
    if (!platform || !device || !device_describe(device, native)) return false;
    platform->device = device;
    device->platform = platforms[platform_count++] = platform;
    return true;
}

/* The opencl back end is left out, since it would ask the loader that is now asking this driver. */
static void discover(void) {
    const char *wanted = getenv("SLUICE_OPENCL_DEVICES");
    char *selector;
    if (asprintf(&selector, "%s;!opencl:*", wanted && *wanted ? wanted : "*:*") < 0) return;
    slc_status status = slc_context_create(&(slc_context_options){.devices = selector}, &runtime);
    free(selector);
    if (status) return;
    for (size_t i = 0; i < slc_device_count(runtime) && i < MOST_PLATFORMS; i++)
        if (!add_platform(slc_device_at(runtime, i))) break;
}

static void discover_once(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, discover);
}

cl_platform_id platform_default(cl_device_type type) {
    discover_once();
    for (cl_uint i = 0; i < platform_count; i++)
        if (device_has_type(platforms[i]->device, type)) return platforms[i];
    return platforms[0];
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *found, cl_uint *num_platforms) {
    if (found ? !num_entries : !num_platforms) return CL_INVALID_VALUE;
    discover_once();
    for (cl_uint i = 0; found && i < num_entries && i < platform_count; i++) found[i] = platforms[i];
    if (num_platforms) *num_platforms = platform_count;
    return platform_count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *found, cl_uint *num_platforms) {
    return clIcdGetPlatformIDsKHR(num_entries, found, num_platforms);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value, size_t *size_out) {
    if (!platform) platform = platform_default(CL_DEVICE_TYPE_ALL);
    if (!object_is(platform, KIND_PLATFORM)) return CL_INVALID_PLATFORM;
    query to = {size, value, size_out};
    switch (name) {
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return give_text(to, "sluice");
    case CL_PLATFORM_ICD_SUFFIX_KHR: return give_text(to, "SLUICE");
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return GIVE(to, cl_ulong, 1);
    /* A platform has what all of its devices have. */
    case CL_PLATFORM_PROFILE: name = CL_DEVICE_PROFILE; break;
    case CL_PLATFORM_VERSION: name = CL_DEVICE_VERSION; break;
    case CL_PLATFORM_NUMERIC_VERSION: name = CL_DEVICE_NUMERIC_VERSION; break;
    case CL_PLATFORM_EXTENSIONS: name = CL_DEVICE_EXTENSIONS; break;
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: name = CL_DEVICE_EXTENSIONS_WITH_VERSION; break;
    default: return CL_INVALID_VALUE;
    }
    return clGetDeviceInfo(platform->device, name, size, value, size_out);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint num_entries, cl_device_id *devices,
                      cl_uint *num_devices) {
    if (!platform) platform = platform_default(type);
    if (!object_is(platform, KIND_PLATFORM)) return CL_INVALID_PLATFORM;
    if (device_check_type(type)) return CL_INVALID_DEVICE_TYPE;
    if (devices ? !num_entries : !num_devices) return CL_INVALID_VALUE;
    bool is_found = device_has_type(platform->device, type);
    if (num_devices) *num_devices = is_found;
    if (devices && is_found) *devices = platform->device;
    return is_found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clUnloadCompiler(void) { return CL_SUCCESS; }

cl_int clUnloadPlatformCompiler(cl_platform_id platform) { return object_check(platform, KIND_PLATFORM, "platform"); }
