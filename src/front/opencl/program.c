/* Making, describing and releasing programs. */
#include "front/opencl/kernel.h"

void program_clear(cl_program program) {
    for (size_t i = 0; i < program->entry_count; i++) {
        slc_release(program->entries[i].native);
        free(program->entries[i].parameters);
    }
    for (size_t i = 0; program->objects && i < program->binary.unit_count; i++) slc_release(program->objects[i]);
    slc_release(program->executable);
    free(program->entries);
    free((void *)program->objects);
    program->entries = NULL;
    program->entry_count = 0;
    program->objects = NULL;
    program->executable = NULL;
}

static void destroy(void *self) {
    cl_program program = self;
    cl_context context = program->object.context;
    program_clear(program);
    binary_free(&program->binary);
    free(program->source);
    free(program->il);
    free(program->constants);
    free(program->options);
    free(program->log);
    pthread_mutex_destroy(&program->lock);
    object_free(program);
    object_drop(context);
}

cl_program program_create(cl_context context) {
    cl_program program = object_create(KIND_PROGRAM, sizeof *program, context, destroy);
    if (!program) return NULL;
    object_hold(context);
    program->status = CL_BUILD_NONE;
    pthread_mutex_init(&program->lock, NULL);
    return program;
}

/* Some programs count a string's NUL in its length. */
static size_t length_of(const char **strings, const size_t *lengths, cl_uint index) {
    return lengths && lengths[index] ? strnlen(strings[index], lengths[index]) : strlen(strings[index]);
}

static cl_int create_with_source(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                 cl_program *made) {
    if (!count || !strings) return refuse(CL_INVALID_VALUE, "the list of strings is empty");
    size_t size = 0;
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i]) return refuse(CL_INVALID_VALUE, "strings[%u] is NULL", i);
        size += length_of(strings, lengths, i);
    }
    char *source = calloc(size + 1, 1), *end = source;
    if (!source || !(*made = program_create(context))) {
        free(source);
        return refuse_no_memory();
    }
    for (cl_uint i = 0; i < count; i++) end = mempcpy(end, strings[i], length_of(strings, lengths, i));
    (*made)->source = source;
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *error_out) {
    cl_program made = NULL;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = create_with_source(context, count, strings, lengths, &made);
    return answer_with(__func__, context, error, error_out, made);
}

/* The list can only repeat the context's one device, so the last binary stands for all. */
static cl_int create_with_binary(cl_context context, cl_uint count, const size_t *sizes, const unsigned char **binaries,
                                 cl_int *statuses, cl_program *made) {
    if (!count || !sizes || !binaries) return refuse(CL_INVALID_VALUE, "the devices, lengths or binaries are missing");
    binary loaded = {0};
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        binary_free(&loaded);
        cl_int its = sizes[i] && binaries[i] ? binary_load(&loaded, binaries[i], sizes[i])
                                             : refuse(CL_INVALID_VALUE, "binary %u is empty", i);
        if (statuses) statuses[i] = its;
        if (its) error = its;
    }
    if (!error && !(*made = program_create(context))) error = refuse_no_memory();
    if (error)
        binary_free(&loaded);
    else
        (*made)->binary = loaded;
    return error;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *error_out) {
    cl_program made = NULL;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = context_check_devices(context, count, devices);
    if (!error) error = create_with_binary(context, count, sizes, binaries, statuses, &made);
    return answer_with(__func__, context, error, error_out, made);
}

cl_int clRetainProgram(cl_program program) { return object_retain(__func__, program, KIND_PROGRAM); }
cl_int clReleaseProgram(cl_program program) { return object_release(__func__, program, KIND_PROGRAM); }

/* ---- Queries ---- */

static cl_int give_kernel_names(cl_program program, query to) {
    size_t size = 1;
    for (size_t i = 0; i < program->entry_count; i++) size += strlen(program->entries[i].info.name) + 1;
    char *names = calloc(size, 1), *end = names;
    if (!names) return refuse_no_memory();
    for (size_t i = 0; i < program->entry_count; i++)
        end = stpcpy(stpcpy(end, i ? ";" : ""), program->entries[i].info.name);
    cl_int error = give_text(to, names);
    free(names);
    return error;
}

/* The value is a list of places to put the binaries in. */
static cl_int give_binaries(cl_program program, query to) {
    unsigned char *place = to.value && to.size >= sizeof place ? *(unsigned char **)to.value : NULL;
    if (place && program->binary.size) memcpy(place, program->binary.bytes, program->binary.size);
    return GIVE(to, unsigned char *, place);
}

static cl_int describe(cl_program program, cl_program_info name, query to) {
    if ((name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES) && !program->executable)
        return refuse(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return GIVE(to, cl_uint, object_references(program));
    case CL_PROGRAM_CONTEXT: return GIVE(to, cl_context, program->object.context);
    case CL_PROGRAM_NUM_DEVICES: return GIVE(to, cl_uint, 1);
    case CL_PROGRAM_DEVICES: return GIVE(to, cl_device_id, program->object.context->device);
    case CL_PROGRAM_SOURCE: return give_text(to, program->source ? program->source : "");
    case CL_PROGRAM_IL: return give(to, program->il, program->il_size);
    case CL_PROGRAM_BINARY_SIZES: return GIVE(to, size_t, program->binary.size);
    case CL_PROGRAM_BINARIES: return give_binaries(program, to);
    case CL_PROGRAM_NUM_KERNELS: return GIVE(to, size_t, program->entry_count);
    case CL_PROGRAM_KERNEL_NAMES: return give_kernel_names(program, to);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return GIVE(to, cl_bool, CL_FALSE);
    default: return refuse_query(name);
    }
}

static cl_int describe_build(cl_program program, cl_program_build_info name, query to) {
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return GIVE(to, cl_build_status, program->status);
    case CL_PROGRAM_BUILD_OPTIONS: return give_text(to, program->options ? program->options : "");
    case CL_PROGRAM_BUILD_LOG: return give_text(to, program->log ? program->log : "");
    case CL_PROGRAM_BINARY_TYPE: return GIVE(to, cl_program_binary_type, binary_type(&program->binary));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return GIVE(to, size_t, program->variables_size);
    default: return refuse_query(name);
    }
}

static cl_int describe_locked(cl_int (*how)(cl_program, cl_uint, query), cl_program program, cl_uint name, query to) {
    pthread_mutex_lock(&program->lock);
    cl_int error = how(program, name, to);
    pthread_mutex_unlock(&program->lock);
    return error;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(program, KIND_PROGRAM, "program");
    if (!error) error = describe_locked(describe, program, name, (query){size, value, size_out});
    return answer(__func__, program, error);
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t size,
                             void *value, size_t *size_out) {
    cl_int error = object_check(program, KIND_PROGRAM, "program");
    if (!error) error = context_check_devices(program->object.context, 1, &device);
    if (!error) error = describe_locked(describe_build, program, name, (query){size, value, size_out});
    return answer(__func__, program, error);
}
