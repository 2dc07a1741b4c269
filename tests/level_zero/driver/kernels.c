/* Modules and kernels, which PoCL builds and runs. Its "basic" device runs a kernel on the calling thread. */
#include "driver.h"

#include "backends/spirv.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

/* A native binary is this, a byte that says whether it flushes subnormals, and then the SPIR-V. PoCL's own cache saves
 * the rest. */
static const char native_tag[] = {'n', 'a', 't', 'i', 'v', 'e', '1'};
enum { NATIVE_HEAD = sizeof native_tag + 1 };
static const char FLUSH[] = "-cl-denorms-are-zero";

typedef struct module {
    object base;
    cl_program program;
    spirv_module *signatures;
    size_t native_size;
    char native[];
} module;

typedef struct build_log {
    object base;
    char words[];
} build_log;

typedef struct argument {
    bool is_set;
    size_t size, offset; /* of its value */
} argument;

struct kernel {
    object base;
    const spirv_kernel *signature;
    cl_kernel on_engine[ENGINES]; /* each engine's own, made when it is first needed */
    size_t group[3], required_group[3];
    cl_ulong local_size;
    size_t values_size;
    char *values; /* a local argument's is its size */
    argument arguments[];
};

struct launch {
    kernel *kernel;
    size_t size[3], group[3];
    char values[];
};

static struct {
    const cl_icd_dispatch *call;
    cl_device_id device;
    cl_context context;
    cl_command_queue queues[ENGINES];
} pocl;

#define CL(function, ...) REQUIRE(pocl.call->function(__VA_ARGS__) == CL_SUCCESS, "PoCL's " #function " failed")

/* It is reached without the ICD loader, so that the variables which steer that stay the program's own. */
static void start_pocl(void) {
    const char *path = getenv("TEST_DRIVER_POCL");
    void *library = dlopen(path ? path : "libpocl.so.2", RTLD_NOW | RTLD_LOCAL);
    REQUIRE(library, "%s", dlerror());
    void *(*find)(const char *);
    cl_int (*get_platforms)(cl_uint, cl_platform_id *, cl_uint *);
    *(void **)&find = dlsym(library, "clGetExtensionFunctionAddress");
    *(void **)&get_platforms = find("clIcdGetPlatformIDsKHR");
    cl_platform_id platform;
    REQUIRE(get_platforms(1, &platform, NULL) == CL_SUCCESS, "PoCL has no platform");
    pocl.call = *(const cl_icd_dispatch **)platform;
    CL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &pocl.device, NULL);
    pocl.context = pocl.call->clCreateContext(NULL, 1, &pocl.device, NULL, NULL, NULL);
    REQUIRE(pocl.context, "PoCL gave no context");
}

/* ---- Modules ---- */

/* Without the lock, since it is slow. On failure the error message says why. */
static cl_program build(const uint8_t *spirv, size_t size, bool flushes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_pocl);
    cl_program program = pocl.call->clCreateProgramWithIL(pocl.context, spirv, size, NULL);
    if (program &&
        pocl.call->clBuildProgram(program, 1, &pocl.device, flushes ? FLUSH : "", NULL, NULL) == CL_SUCCESS) {
        /* PoCL makes a kernel's code at its first launch, which no GPU's driver does and which exit would interrupt.
         * Asking for the binary has it made now. That is slow, so it is only for the cases that turn the cache off. */
        size_t binary_size;
        if (getenv("POCL_KERNEL_CACHE"))
            CL(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof binary_size, &binary_size, NULL);
        return program;
    }
    char words[4096] = "PoCL refuses the SPIR-V";
    if (program) {
        pocl.call->clGetProgramBuildInfo(program, pocl.device, CL_PROGRAM_BUILD_LOG, sizeof words, words, NULL);
        CL(clReleaseProgram, program);
    }
    error_set("%s", words);
    return NULL;
}

static ze_result_t create_module(ze_context_handle_t owner, ze_device_handle_t device, const ze_module_desc_t *wanted,
                                 ze_module_handle_t *handle, ze_module_build_log_handle_t *log) {
    ENTER();
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_MODULE_DESC && device, "a bad description");
    size_t skipped = wanted->format == ZE_MODULE_FORMAT_NATIVE ? NATIVE_HEAD : 0;
    if (wanted->inputSize < skipped || (skipped && memcmp(wanted->pInputModule, native_tag, sizeof native_tag) != 0))
        return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
    const uint8_t *spirv = wanted->pInputModule + skipped;
    size_t size = wanted->inputSize - skipped;
    bool flushes = skipped ? spirv[-1] : wanted->pBuildFlags && strstr(wanted->pBuildFlags, FLUSH);
    driver.counts.builds += !skipped;

    spirv_module *signatures = NULL;
    pthread_mutex_unlock(&driver.lock);
    cl_program program = spirv_read(spirv, size, &signatures) ? NULL : build(spirv, size, flushes);
    pthread_mutex_lock(&driver.lock);
    const char *words = program ? "" : error_message();
    if (log) {
        build_log *made = object_create("build_log", sizeof *made + strlen(words) + 1, NULL);
        memcpy(made->words, words, strlen(words) + 1);
        *log = (ze_module_build_log_handle_t)made;
    }
    if (!program) {
        spirv_free(signatures);
        return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    }
    module *made = object_create("module", sizeof *made + NATIVE_HEAD + size, AS(context, owner));
    made->program = program;
    made->signatures = signatures;
    made->native_size = NATIVE_HEAD + size;
    memcpy(made->native, native_tag, sizeof native_tag);
    made->native[sizeof native_tag] = flushes;
    memcpy(made->native + NATIVE_HEAD, spirv, size);
    *handle = (ze_module_handle_t)made;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_module(ze_module_handle_t handle) {
    LOCK();
    module *destroyed = AS(module, handle);
    object_destroy(__func__, &destroyed->base);
    CL(clReleaseProgram, destroyed->program);
    spirv_free(destroyed->signatures);
    object_release(&destroyed->base);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t give_bytes(const char *bytes, size_t size, size_t *room, void *to) {
    REQUIRE(!to || *room >= size, "%zu bytes do not fit in %zu", size, *room);
    if (to) memcpy(to, bytes, size);
    *room = size;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_native(ze_module_handle_t handle, size_t *size, uint8_t *binary) {
    ENTER();
    return give_bytes(AS(module, handle)->native, ((module *)handle)->native_size, size, binary);
}

static ze_result_t get_log(ze_module_build_log_handle_t handle, size_t *size, char *words) {
    ENTER();
    const build_log *log = AS(build_log, handle);
    return give_bytes(log->words, strlen(log->words) + 1, size, words);
}

static ze_result_t destroy_log(ze_module_build_log_handle_t handle) {
    LOCK();
    object_destroy(__func__, &AS(build_log, handle)->base);
    object_release((object *)handle);
    return ZE_RESULT_SUCCESS;
}

/* ---- Kernels ---- */

static cl_kernel kernel_on(kernel *of, size_t engine_index) {
    cl_kernel *own = &of->on_engine[engine_index];
    if (!*own) *own = pocl.call->clCreateKernel(((module *)of->base.parent)->program, of->signature->name, NULL);
    REQUIRE(*own, "PoCL has no kernel %s", of->signature->name);
    return *own;
}

static ze_result_t create_kernel(ze_module_handle_t from, const ze_kernel_desc_t *wanted, ze_kernel_handle_t *handle) {
    ENTER();
    REQUIRE(wanted->stype == ZE_STRUCTURE_TYPE_KERNEL_DESC, "a bad description");
    const spirv_kernel *signature = spirv_find(AS(module, from)->signatures, wanted->pKernelName);
    if (!signature) return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    kernel *made = object_create("kernel", sizeof *made + signature->parameter_count * sizeof(argument), from);
    made->signature = signature;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        made->arguments[i] = (argument){false, signature->parameters[i].size, made->values_size};
        made->values_size += signature->parameters[i].size;
    }
    made->values = new_bytes(made->values_size);
    cl_kernel asked = kernel_on(made, 0); /* a copy engine's, which never runs one */
    CL(clGetKernelWorkGroupInfo, asked, pocl.device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof made->local_size,
       &made->local_size, NULL);
    CL(clGetKernelWorkGroupInfo, asked, pocl.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof made->required_group,
       made->required_group, NULL);
    *handle = (ze_kernel_handle_t)made;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_kernel(ze_kernel_handle_t handle) {
    LOCK();
    kernel *destroyed = AS(kernel, handle);
    object_destroy(__func__, &destroyed->base);
    for (int i = 0; i < ENGINES; i++)
        if (destroyed->on_engine[i]) CL(clReleaseKernel, destroyed->on_engine[i]);
    free(destroyed->values);
    object_release(&destroyed->base);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_kernel(ze_kernel_handle_t handle, ze_kernel_properties_t *found) {
    ENTER();
    const kernel *asked = AS(kernel, handle);
    REQUIRE(found->stype == ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, "stype is not KERNEL_PROPERTIES");
    found->numKernelArgs = (uint32_t)asked->signature->parameter_count;
    found->requiredGroupSizeX = (uint32_t)asked->required_group[0];
    found->requiredGroupSizeY = (uint32_t)asked->required_group[1];
    found->requiredGroupSizeZ = (uint32_t)asked->required_group[2];
    found->maxSubgroupSize = 16;
    found->maxNumSubgroups = MAX_GROUP_SIZE / 16;
    found->localMemSize = (uint32_t)asked->local_size;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_indirect_access(ze_kernel_handle_t handle, ze_kernel_indirect_access_flags_t flags) {
    ENTER();
    REQUIRE(AS(kernel, handle) && flags <= 7, "the flags are 0x%x", flags);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_group(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
    ENTER();
    kernel *set = AS(kernel, handle);
    const size_t group[3] = {x, y, z};
    REQUIRE(x && y && z && (uint64_t)x * y * z <= MAX_GROUP_SIZE, "a group of %u by %u by %u", x, y, z);
    if (set->required_group[0] && memcmp(group, set->required_group, sizeof group) != 0)
        return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    memcpy(set->group, group, sizeof group);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_argument(ze_kernel_handle_t handle, uint32_t index, size_t size, const void *value) {
    ENTER();
    kernel *set = AS(kernel, handle);
    if (index >= set->signature->parameter_count) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
    spirv_parameter_kind kind = set->signature->parameters[index].kind;
    argument *given = &set->arguments[index];
    void *address = NULL;
    if (kind == SPIRV_LOCAL ? value || !size : size != given->size) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    if (kind == SPIRV_VALUE && !value) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (kind == SPIRV_POINTER && value) memcpy(&address, value, sizeof address);
    if (address && !allocation_at(address)) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    memcpy(set->values + given->offset,
           kind == SPIRV_LOCAL     ? &size
           : kind == SPIRV_POINTER ? (void *)&address
                                   : value,
           given->size);
    given->is_set = true;
    return ZE_RESULT_SUCCESS;
}

/* ---- Launches ---- */

launch *launch_capture(command *into, ze_kernel_handle_t handle, const ze_group_count_t *groups) {
    kernel *launched = AS(kernel, handle);
    const size_t counts[3] = {groups->groupCountX, groups->groupCountY, groups->groupCountZ};
    launch *made = new_bytes(sizeof *made + launched->values_size);
    made->kernel = launched;
    for (int i = 0; i < 3; i++) {
        made->group[i] = launched->group[i];
        made->size[i] = counts[i] * launched->group[i];
        REQUIRE(made->size[i], "no group size was set, or there are no groups");
    }
    memcpy(made->values, launched->values, launched->values_size);
    command_use(into, &launched->base);
    size_t local_size = launched->local_size;
    for (size_t i = 0; i < launched->signature->parameter_count; i++) {
        spirv_parameter_kind kind = launched->signature->parameters[i].kind;
        REQUIRE(launched->arguments[i].is_set, "argument %zu was never set", i);
        size_t size = 0;
        void *address = NULL;
        if (kind != SPIRV_VALUE)
            memcpy(kind == SPIRV_LOCAL ? &size : (void *)&address, made->values + launched->arguments[i].offset, 8);
        local_size += size;
        allocation *memory = address ? allocation_at(address) : NULL;
        REQUIRE(memory || !address, "argument %zu has been freed", i);
        if (memory) command_use(into, &memory->base);
    }
    REQUIRE(local_size <= LOCAL_MEMORY, "%zu bytes of local memory", local_size);
    return made;
}

void launch_run(const launch *captured, size_t engine_index) {
    kernel *launched = captured->kernel;
    cl_kernel own = kernel_on(launched, engine_index);
    cl_command_queue *queue = &pocl.queues[engine_index];
    if (!*queue) *queue = pocl.call->clCreateCommandQueueWithProperties(pocl.context, pocl.device, NULL, NULL);
    for (cl_uint i = 0; i < launched->signature->parameter_count; i++) {
        const char *value = captured->values + launched->arguments[i].offset;
        spirv_parameter parameter = launched->signature->parameters[i];
        void *address;
        if (parameter.kind == SPIRV_LOCAL) memcpy(&parameter.size, value, sizeof parameter.size);
        if (parameter.kind == SPIRV_POINTER) {
            memcpy(&address, value, sizeof address);
            CL(clSetKernelArgSVMPointer, own, i, address);
        } else {
            CL(clSetKernelArg, own, i, parameter.size, parameter.kind == SPIRV_LOCAL ? NULL : value);
        }
    }
    CL(clEnqueueNDRangeKernel, *queue, own, 3, NULL, captured->size, captured->group, 0, NULL, NULL);
    CL(clFinish, *queue);
}

TABLE(Module, module, .pfnCreate = create_module, .pfnDestroy = destroy_module, .pfnGetNativeBinary = get_native)
TABLE(ModuleBuildLog, module_build_log, .pfnGetString = get_log, .pfnDestroy = destroy_log)
TABLE(Kernel, kernel, .pfnCreate = create_kernel, .pfnDestroy = destroy_kernel, .pfnGetProperties = describe_kernel,
      .pfnSetIndirectAccess = set_indirect_access, .pfnSetGroupSize = set_group, .pfnSetArgumentValue = set_argument)
