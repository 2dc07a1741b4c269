/* What a device says of itself. */
#include "front/opencl/command_buffer.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define VERSION_1 CL_MAKE_VERSION(1, 0, 0)
#define VERSION_3 CL_MAKE_VERSION(3, 0, 0)

/* The extensions that add nothing to OpenCL C. The runtime lists the others. */
static const cl_name_version HOST_EXTENSIONS[] = {{VERSION_1, "cl_khr_icd"},
                                                  {VERSION_1, "cl_khr_create_command_queue"},
                                                  {VERSION_1, "cl_khr_extended_versioning"},
                                                  {CL_MAKE_VERSION(0, 9, 8), "cl_khr_command_buffer"},
                                                  {CL_MAKE_VERSION(0, 9, 5), "cl_khr_command_buffer_mutable_dispatch"},

#ifdef SLUICE_HAS_SPIRV
                                                  {VERSION_1, "cl_khr_il_program"},
                                                  {VERSION_1, "cl_khr_spirv_linkonce_odr"},
                                                  {VERSION_1, "cl_khr_spirv_no_integer_wrap_decoration"},
#endif
                                                  {VERSION_1, "cl_intel_unified_shared_memory"}};

#ifdef SLUICE_HAS_SPIRV
#define SPIRV_1(minor)                                                                                                 \
    { CL_MAKE_VERSION(1, minor, 0), "SPIR-V" }
static const cl_name_version IL_VERSIONS[] = {SPIRV_1(0), SPIRV_1(1), SPIRV_1(2), SPIRV_1(3), SPIRV_1(4)};
#endif

static bool list_has(const name_list *list, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->items[i].name, name)) return true;
    return false;
}

static void list_add(name_list *list, cl_version version, const char *name, size_t length) {
    if (list->count == MOST_NAMES) return;
    cl_name_version *added = &list->items[list->count];
    added->version = version;
    snprintf(added->name, sizeof added->name, "%.*s", (int)length, name);
    list->count += !list_has(list, added->name);
}

/* The names from the `first` on, each after `prefix` and with spaces between. */
static char *list_join(const name_list *list, size_t first, const char *prefix) {
    char *text = calloc(list->count + 1, CL_NAME_VERSION_MAX_NAME_SIZE + strlen(prefix)), *end = text;
    for (size_t i = first; text && i < list->count; i++)
        end = stpcpy(stpcpy(stpcpy(end, i > first ? " " : ""), prefix), list->items[i].name);
    return text;
}

bool device_has(cl_device_id device, const char *name) {
    return list_has(device->extensions, name) || list_has(device->features, name);
}

bool device_describe(cl_device_id device, slc_device *native) {
    device->native = native;
    device->info = slc_device_describe(native);
    device->is_host = device->info->shares_host_memory && !strcmp(device->info->backend, "cpu");
    device->extensions = calloc(1, sizeof(name_list));
    device->features = calloc(1, sizeof(name_list));
    if (!device->extensions || !device->features) return false;
    size_t length;
    for (const char *word = device->info->features; *(word += strspn(word, " ")); word += length) {
        length = strcspn(word, " ");
        bool is_second = !strncmp(word, "cl_khr_integer_dot_product", length);
        if (!strncmp(word, "cl_", strlen("cl_")))
            list_add(device->extensions, is_second ? CL_MAKE_VERSION(2, 0, 0) : VERSION_1, word, length);
        if (!strncmp(word, "__opencl_c_", strlen("__opencl_c_"))) list_add(device->features, VERSION_3, word, length);
    }
    size_t first_own = device->extensions->count;
    device->has_images = device_has(device, "__opencl_c_images");
    if (device->has_images) list_add(device->extensions, VERSION_1, "cl_khr_image2d_from_buffer", INT16_MAX);
    for (size_t i = 0; i < COUNT_OF(HOST_EXTENSIONS); i++)
        list_add(device->extensions, HOST_EXTENSIONS[i].version, HOST_EXTENSIONS[i].name, INT16_MAX);
    device->extension_text = list_join(device->extensions, 0, "");
    device->build_flags = list_join(device->extensions, first_own, "-D");
    return device->extension_text && device->build_flags;
}

static cl_device_type type_of(cl_device_id device) {
    if (device->info->is_gpu) return CL_DEVICE_TYPE_GPU;
    return strcmp(device->info->backend, "cpu") != 0 ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_CPU;
}

bool device_has_type(cl_device_id device, cl_device_type type) {
    return type & (type_of(device) | CL_DEVICE_TYPE_DEFAULT);
}

cl_int device_check_type(cl_device_type type) {
    if (type == CL_DEVICE_TYPE_ALL || (type && type < 2 * CL_DEVICE_TYPE_CUSTOM)) return CL_SUCCESS;
    return refuse(CL_INVALID_DEVICE_TYPE, "0x%lX is no type of device", (unsigned long)type);
}

/* The host's memory is everybody's, and a GPU's driver needs some of its own. OpenCL 1.2 asks for a quarter. */
size_t device_largest_allocation(cl_device_id device) {
    return (device->info->memory / (device->info->is_gpu ? 2 : 4) + 4095) / 4096 * 4096;
}

cl_device_svm_capabilities device_svm(cl_device_id device) {
    cl_device_svm_capabilities buffers = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    if (!device->is_host) return buffers;
    bool has_atomics = device_has(device, "__opencl_c_atomic_scope_all_devices");
    return buffers | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM | (has_atomics ? CL_DEVICE_SVM_ATOMICS : 0);
}

cl_int device_service(cl_device_id device, slc_queue **queue) {
    slc_queue *made;
    if ((*queue = atomic_load(&device->service))) return CL_SUCCESS;
    cl_int error = translate(slc_queue_create(device->native, 0, &made));
    if (error) return error;
    if (atomic_compare_exchange_strong(&device->service, queue, made))
        *queue = made;
    else
        slc_release(made);
    return CL_SUCCESS;
}

/* ---- Queries. Each of these gives CL_INVALID_VALUE for those that are another's. ---- */

/* As the makers' own drivers spell them, since programs choose their tuning by these. */
static const char *vendor_name(uint32_t id) {
    switch (id) {
    case 0x1002:
    case 0x1022: return "Advanced Micro Devices, Inc.";
    case 0x10de: return "NVIDIA Corporation";
    case 0x13b5: return "ARM";
    case 0x8086: return "Intel(R) Corporation";
    default: return "Unknown";
    }
}

static cl_int give_names(query to, const name_list *list) {
    return give(to, list->items, list->count * sizeof *list->items);
}

static cl_int give_identity(cl_device_id device, cl_device_info name, query to) {
    static const cl_name_version languages[] = {{VERSION_1, "OpenCL C"},
                                                {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                                {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                                {VERSION_3, "OpenCL C"}};
    char version[64];
    switch (name) {
    case CL_DEVICE_TYPE: return GIVE(to, cl_device_type, type_of(device));
    case CL_DEVICE_PLATFORM: return GIVE(to, cl_platform_id, device->platform);
    case CL_DEVICE_NAME: return give_text(to, device->info->name);
    case CL_DEVICE_VENDOR: return give_text(to, vendor_name(device->info->vendor_id));
    case CL_DEVICE_VENDOR_ID: return GIVE(to, cl_uint, device->info->vendor_id);
    case CL_DEVICE_PROFILE: return give_text(to, "FULL_PROFILE");
    case CL_DRIVER_VERSION: return give_text(to, slc_version());
    case CL_DEVICE_VERSION:
        snprintf(version, sizeof version, "OpenCL 3.0 sluice %s", slc_version());
        return give_text(to, version);
    case CL_DEVICE_NUMERIC_VERSION: return GIVE(to, cl_version, VERSION_3);
    case CL_DEVICE_OPENCL_C_VERSION: return give_text(to, "OpenCL C 1.2 sluice");
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: return GIVE(to, cl_version, CL_MAKE_VERSION(1, 2, 0));
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return give(to, languages, sizeof languages);
    case CL_DEVICE_OPENCL_C_FEATURES: return give_names(to, device->features);
    case CL_DEVICE_EXTENSIONS: return give_text(to, device->extension_text);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return give_names(to, device->extensions);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return give_text(to, "v0000-01-01-00"); /* none */
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return GIVE(to, cl_bool, CL_TRUE);
    case CL_DEVICE_REFERENCE_COUNT: return GIVE(to, cl_uint, 1);
    case CL_DEVICE_ADDRESS_BITS: return GIVE(to, cl_uint, 64);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int give_execution(cl_device_id device, cl_device_info name, query to) {
    const slc_device_info *info = device->info;
    size_t sub_group = device_has(device, "__opencl_c_subgroups") ? info->sub_group_size : 0;
    switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS: return GIVE(to, cl_uint, info->compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return GIVE(to, cl_uint, info->clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return GIVE(to, cl_uint, 3);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return give(to, info->max_group, sizeof info->max_group);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return GIVE(to, size_t, info->max_group_size);
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return GIVE(to, size_t, sub_group ? sub_group : 1);
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: return GIVE(to, cl_uint, sub_group ? info->max_group_size / sub_group : 0);
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
        return GIVE(to, cl_bool, device_has(device, "cl_khr_subgroups"));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        if (!device_has(device, "cl_intel_required_subgroup_size")) return CL_INVALID_VALUE;
        return give(to, (size_t[]){4, 8, 16, 32, 64}, (sub_group == 64 ? 5 : 4) * sizeof(size_t));
    case CL_DEVICE_MAX_PARAMETER_SIZE: return GIVE(to, size_t, 1024);
    case CL_DEVICE_PRINTF_BUFFER_SIZE: return GIVE(to, size_t, 1 << 20);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return GIVE(to, size_t, device->info->is_gpu ? 1000 : 1);
    case BUFFER_CAPABILITIES: return GIVE(to, cl_bitfield, CAN_PRINT | CAN_BE_USED_SIMULTANEOUSLY);
    case BUFFER_REQUIRED_QUEUE_FLAGS: return GIVE(to, cl_bitfield, 0);
    case MUTABLE_CAPABILITIES: return GIVE(to, cl_bitfield, EVERY_FIELD);
    case BUFFER_SUPPORTED_QUEUE_FLAGS:
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
        return GIVE(to, cl_bitfield, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        return GIVE(to, cl_bitfield, CL_EXEC_KERNEL | (device->is_host ? CL_EXEC_NATIVE_KERNEL : 0));
    default: return CL_INVALID_VALUE;
    }
}

static cl_ulong host_cache_size(void) {
    long size = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (size <= 0) size = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return size > 0 ? (cl_ulong)size : 0;
}

/* Programs size their kernels' own arrays by this, and CUDA gives more than 48 KiB only to arguments. */
static cl_ulong local_memory(const slc_device_info *info) {
    enum { MOST_STATIC = 48 << 10 };
    return !strcmp(info->backend, "cuda") && info->local_memory > MOST_STATIC ? MOST_STATIC : info->local_memory;
}

static cl_int give_memory(cl_device_id device, cl_device_info name, query to) {
    const slc_device_info *info = device->info;
    size_t variables = device_has(device, "__opencl_c_program_scope_global_variables") ? 64 << 10 : 0;
    cl_bitfield access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    if (device->is_host)
        access |=
            CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;
    switch (name) {
    case CL_DEVICE_GLOBAL_MEM_SIZE: return GIVE(to, cl_ulong, info->memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return GIVE(to, cl_ulong, device_largest_allocation(device));
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return GIVE(to, cl_bool, device->is_host);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return GIVE(to, cl_bool, CL_FALSE);
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return GIVE(to, cl_uint, CL_READ_WRITE_CACHE);
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return GIVE(to, cl_uint, info->is_gpu ? 128 : 64);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: /* of a GPU, the least that its units have between them */
        return GIVE(to, cl_ulong, info->is_gpu ? (cl_ulong)info->compute_units << 14 : host_cache_size());
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return GIVE(to, cl_uint, 8 * BASE_ALIGNMENT);
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return GIVE(to, cl_uint, BASE_ALIGNMENT);
    case CL_DEVICE_LOCAL_MEM_TYPE: return GIVE(to, cl_uint, info->is_gpu ? CL_LOCAL : CL_GLOBAL);
    case CL_DEVICE_LOCAL_MEM_SIZE: return GIVE(to, cl_ulong, local_memory(info));
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return GIVE(to, cl_ulong, info->is_gpu ? 64 << 10 : 1 << 20);
    case CL_DEVICE_MAX_CONSTANT_ARGS: return GIVE(to, cl_uint, 16);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return GIVE(to, size_t, variables);
    case CL_DEVICE_SVM_CAPABILITIES: return GIVE(to, cl_bitfield, device_svm(device));
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return GIVE(to, cl_uint, 0);
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
        return GIVE(to, cl_bitfield, device->is_host ? access : CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL);
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: return GIVE(to, cl_bitfield, access);
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL: return GIVE(to, cl_bitfield, device->is_host ? access : 0);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int give_images(cl_device_id device, cl_device_info name, query to) {
    cl_uint has = device->has_images;
    switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT:
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return GIVE(to, cl_uint, has);
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: return GIVE(to, cl_uint, has * 128);
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: return GIVE(to, cl_uint, has * 64);
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
        return GIVE(to, cl_uint, device_has(device, "__opencl_c_read_write_images") * 64);
    case CL_DEVICE_MAX_SAMPLERS: return GIVE(to, cl_uint, has * 32);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return GIVE(to, size_t, has * MOST_IMAGE_SIDE);
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return GIVE(to, size_t, has * MOST_VOLUME_SIDE);
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return GIVE(to, size_t, has * MOST_BUFFER_PIXELS);
    default: return CL_INVALID_VALUE;
    }
}

static cl_bitfield atomic_capabilities(cl_device_id device) {
    return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
           (device_has(device, "__opencl_c_atomic_order_acq_rel") ? CL_DEVICE_ATOMIC_ORDER_ACQ_REL : 0) |
           (device_has(device, "__opencl_c_atomic_order_seq_cst") ? CL_DEVICE_ATOMIC_ORDER_SEQ_CST : 0) |
           (device_has(device, "__opencl_c_atomic_scope_device") ? CL_DEVICE_ATOMIC_SCOPE_DEVICE : 0) |
           (device_has(device, "__opencl_c_atomic_scope_all_devices") ? CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES : 0);
}

/* cl_khr_integer_dot_product. Older headers lack these and the next. */
enum { DOT_PRODUCTS_QUERY = 0x1073, PACKED_AND_VECTOR_DOT_PRODUCTS = 3 };
/* cl_ext_float_atomics: loads, stores and exchanges, sums, and minima and maxima; in global and in local memory. */
enum { SINGLE_ATOMICS_QUERY = 0x4231, DOUBLE_ATOMICS_QUERY, HALF_ATOMICS_QUERY, EVERY_FLOAT_ATOMIC = 0x70007 };

static cl_int give_float_atomics(cl_device_id device, query to, const char *feature) {
    if (!device_has(device, "cl_ext_float_atomics")) return CL_INVALID_VALUE;
    return GIVE(to, cl_bitfield, device_has(device, feature) ? EVERY_FLOAT_ATOMIC : 0);
}

/* Work-items are what fills a vector unit, so kernels gain nothing by vectors of their own. */
static cl_int give_language(cl_device_id device, cl_device_info name, query to) {
    cl_bitfield basic = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
    bool has_half = device_has(device, "cl_khr_fp16"), has_double = device->info->has_double;
    bool divides_exactly = strcmp(device->info->backend, "level_zero") != 0;
    switch (name) {
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR ... CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR ... CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return GIVE(to, cl_uint, 1);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return GIVE(to, cl_uint, has_double);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return GIVE(to, cl_uint, has_half);
    case CL_DEVICE_HALF_FP_CONFIG: return GIVE(to, cl_bitfield, has_half ? basic : 0);
    case CL_DEVICE_SINGLE_FP_CONFIG:
        return GIVE(to, cl_bitfield, basic | (divides_exactly ? CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT : 0));
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return GIVE(to, cl_bitfield, has_double ? basic | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF : 0);
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return GIVE(to, cl_bitfield, atomic_capabilities(device));
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
        return GIVE(to, cl_bitfield,
                    atomic_capabilities(device) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
    case SINGLE_ATOMICS_QUERY: return give_float_atomics(device, to, "__opencl_c_ext_fp32_global_atomic_add");
    case DOUBLE_ATOMICS_QUERY: return give_float_atomics(device, to, "__opencl_c_ext_fp64_global_atomic_add");
    case HALF_ATOMICS_QUERY: return give_float_atomics(device, to, "__opencl_c_ext_fp16_global_atomic_add");
    case DOT_PRODUCTS_QUERY: return GIVE(to, cl_bitfield, PACKED_AND_VECTOR_DOT_PRODUCTS);
    case DOT_PRODUCTS_QUERY + 1:
    case DOT_PRODUCTS_QUERY + 2:
        return give(to, (cl_bool[6]){0}, 6 * sizeof(cl_bool)); /* none is promised to be fast */
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
        return GIVE(to, cl_bool, device_has(device, "__opencl_c_work_group_collective_functions"));
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
        return GIVE(to, cl_bool, device_has(device, "__opencl_c_generic_address_space"));
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return GIVE(to, cl_bool, CL_FALSE);
    default: return CL_INVALID_VALUE;
    }
}

/* Sub-devices, pipes, device queues, built-in kernels and intermediate languages. */
static cl_int give_absent(cl_device_id device, cl_device_info name, query to) {
    (void)device;
    switch (name) {
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return GIVE(to, cl_uint, 0);
    case CL_DEVICE_PARENT_DEVICE:
    case CL_DEVICE_PARTITION_PROPERTIES:
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: return GIVE(to, cl_ulong, 0);
#ifdef SLUICE_HAS_SPIRV
    case CL_DEVICE_IL_VERSION: return give_text(to, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4");
    case CL_DEVICE_ILS_WITH_VERSION: return give(to, IL_VERSIONS, sizeof IL_VERSIONS);
#else
    case CL_DEVICE_IL_VERSION: return give_text(to, "");
    case CL_DEVICE_ILS_WITH_VERSION: return give(to, NULL, 0);
#endif
    case CL_DEVICE_BUILT_IN_KERNELS: return give_text(to, "");
    case CL_DEVICE_PARTITION_TYPE:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return give(to, NULL, 0);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_out) {
    static cl_int (*const topics[])(cl_device_id, cl_device_info, query) = {give_identity, give_execution, give_memory,
                                                                            give_images,   give_language,  give_absent};
    if (!object_is(device, KIND_DEVICE)) return CL_INVALID_DEVICE;
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (!topics[i](device, name, (query){size, value, size_out})) return CL_SUCCESS;
    return CL_INVALID_VALUE;
}

cl_int clRetainDevice(cl_device_id device) { return object_check(device, KIND_DEVICE, "device"); }
cl_int clReleaseDevice(cl_device_id device) { return object_check(device, KIND_DEVICE, "device"); }

cl_int clGetDeviceCounterSLUICE(cl_device_id device, cl_uint counter, cl_ulong *total) {
    if (!object_is(device, KIND_DEVICE)) return CL_INVALID_DEVICE;
    if (!total) return CL_INVALID_VALUE;
    *total = slc_device_counter(device->native, (slc_counter)counter);
    return CL_SUCCESS;
}

/* The runtime gives events' times on the host's clock. */
cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time) {
    if (!object_is(device, KIND_DEVICE)) return CL_INVALID_DEVICE;
    if (!host_time) return CL_INVALID_VALUE;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *host_time = (cl_ulong)now.tv_sec * 1000000000 + (cl_ulong)now.tv_nsec;
    return CL_SUCCESS;
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time) {
    cl_int error = clGetHostTimer(device, device_time ? host_time : NULL);
    if (!error) *device_time = *host_time;
    return error;
}
