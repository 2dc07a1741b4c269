/* Making kernel objects, and setting their arguments. */
#include "front/opencl/kernel.h"
#include "front/opencl/memory.h"

static void count_kernel(cl_program program, int change) {
    pthread_mutex_lock(&program->lock);
    program->kernel_count += (size_t)change;
    pthread_mutex_unlock(&program->lock);
}

static void destroy(void *self) {
    cl_kernel kernel = self;
    cl_program program = kernel->program;
    free(kernel->args);
    count_kernel(program, -1);
    object_free(kernel);
    object_drop(program);
}

static size_t arguments_size(const entry *of) {
    return of->info.parameter_count * sizeof(slc_arg) + of->parameter_count * sizeof(binding) + of->values_size;
}

/* Under the program's lock. */
static cl_int create(cl_program program, const entry *of, cl_kernel *made) {
    slc_arg *args = calloc(arguments_size(of) + 1, 1);
    cl_kernel kernel = args ? object_create(KIND_KERNEL, sizeof *kernel, program->object.context, destroy) : NULL;
    if (!kernel) {
        free(args);
        return refuse_no_memory();
    }
    kernel->program = object_hold(program);
    kernel->entry = of;
    kernel->args = args;
    kernel->bindings = (binding *)(void *)(args + of->info.parameter_count);
    kernel->values = (char *)(kernel->bindings + of->parameter_count);
    kernel->unset_count = of->parameter_count;
    program->kernel_count++;
    *made = kernel;
    return CL_SUCCESS;
}

static cl_int check_built(cl_program program) {
    return program->executable ? CL_SUCCESS : refuse(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
}

static cl_int create_named(cl_program program, const char *name, cl_kernel *made) {
    cl_int error = name ? check_built(program) : refuse(CL_INVALID_VALUE, "kernel_name is NULL");
    for (size_t i = 0; !error && i < program->entry_count; i++)
        if (!strcmp(program->entries[i].info.name, name)) return create(program, &program->entries[i], made);
    return error ? error : refuse(CL_INVALID_KERNEL_NAME, "the program has no kernel named \"%s\"", name);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error_out) {
    cl_kernel made = NULL;
    cl_int error = object_check(program, KIND_PROGRAM, "program");
    if (!error) {
        pthread_mutex_lock(&program->lock);
        error = create_named(program, name, &made);
        pthread_mutex_unlock(&program->lock);
    }
    return answer_with(__func__, program, error, error_out, made);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count_out) {
    cl_int error = object_check(program, KIND_PROGRAM, "program");
    if (error) return answer(__func__, program, error);
    pthread_mutex_lock(&program->lock);
    size_t count = program->entry_count, made = 0;
    error = check_built(program);
    if (!error && kernels && room < count)
        error = refuse(CL_INVALID_VALUE, "num_kernels is %u, but the program has %zu", room, count);
    while (!error && kernels && made < count && !(error = create(program, &program->entries[made], &kernels[made])))
        made++;
    pthread_mutex_unlock(&program->lock);
    while (error && made) clReleaseKernel(kernels[--made]);
    if (!error && count_out) *count_out = (cl_uint)count;
    return answer(__func__, program, error);
}

cl_int kernel_clone(cl_kernel from, cl_kernel *made) {
    pthread_mutex_lock(&from->program->lock);
    cl_int error = create(from->program, from->entry, made);
    pthread_mutex_unlock(&from->program->lock);
    if (error) return error;
    cl_kernel to = *made;
    memcpy(to->args, from->args, arguments_size(from->entry));
    to->unset_count = from->unset_count;
    for (slc_arg *each = to->args; each < to->args + to->entry->info.parameter_count; each++)
        if (each->kind == SLC_ARG_BYTES)
            each->value.pointer = to->values + ((const char *)each->value.pointer - from->values);
    return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int *error_out) {
    cl_kernel made = NULL;
    cl_int error = object_check(kernel, KIND_KERNEL, "source_kernel");
    if (!error) error = kernel_clone(kernel, &made);
    return answer_with(__func__, kernel, error, error_out, made);
}

cl_int clRetainKernel(cl_kernel kernel) { return object_retain(__func__, kernel, KIND_KERNEL); }
cl_int clReleaseKernel(cl_kernel kernel) { return object_release(__func__, kernel, KIND_KERNEL); }

/* ---- Arguments ---- */

static __attribute__((cold)) cl_int refuse_argument(cl_kernel kernel, const parameter *of, cl_int error,
                                                    const char *why) {
    return refuse(error, "argument %td of %s is \"%s %s\", %s", of - kernel->entry->parameters,
                  kernel->entry->info.name, of->info.type, of->info.name, why);
}

static __attribute__((cold)) cl_int refuse_size(cl_kernel kernel, const parameter *of, size_t size, size_t expected) {
    return refuse(CL_INVALID_ARG_SIZE, "argument %td of %s is \"%s %s\" (%zu bytes), but arg_size is %zu",
                  of - kernel->entry->parameters, kernel->entry->info.name, of->info.type, of->info.name, expected,
                  size);
}

static cl_int bind(cl_kernel kernel, const parameter *of, slc_arg arg, cl_mem memory) {
    binding *its = &kernel->bindings[of - kernel->entry->parameters];
    kernel->args[of->slot] = arg;
    kernel->unset_count -= !its->is_set;
    *its = (binding){memory, memory ? memory->object.generation : 0, true};
    return CL_SUCCESS;
}

/* The runtime compares scalars faster than bytes. */
slc_arg kernel_value(cl_kernel kernel, const parameter *of, const void *value) {
    slc_arg arg = {SLC_ARG_SCALAR, .size = of->info.size};
    if (arg.size == sizeof arg.value.i32)
        memcpy(&arg.value.i32, value, sizeof arg.value.i32);
    else if (arg.size == sizeof arg.value.i64)
        memcpy(&arg.value.i64, value, sizeof arg.value.i64);
    else
        arg = slc_bytes(memmove(kernel->values + of->value_offset, value, arg.size), arg.size);
    return arg;
}

static cl_int set_value(cl_kernel kernel, const parameter *of, size_t size, const void *value) {
    if (size != of->info.size) return refuse_size(kernel, of, size, of->info.size);
    if (!value) return refuse_argument(kernel, of, CL_INVALID_ARG_VALUE, "but arg_value is NULL");
    return bind(kernel, of, kernel_value(kernel, of, value), NULL);
}

static void *handle_at(const void *value) {
    void *handle = NULL;
    if (value) memcpy((void *)&handle, value, sizeof handle);
    return handle;
}

static bool is_memory_of(cl_kernel kernel, cl_mem memory) {
    return object_is(memory, KIND_MEMORY) && memory->object.context == kernel->object.context;
}

static cl_int set_buffer(cl_kernel kernel, const parameter *of, cl_mem buffer) {
    if (buffer && (!is_memory_of(kernel, buffer) || memory_is_image(buffer)))
        return refuse_argument(kernel, of, CL_INVALID_MEM_OBJECT, "but it is given no buffer of this context");
    return bind(kernel, of, slc_pointer(NULL), buffer);
}

static bool suits_type(cl_mem image, const char *type) {
    static const char *const names[] = {"image2d", "image3d",       "image2d_array",
                                        "image1d", "image1d_array", "image1d_buffer"};
    const char *name = names[image->type - CL_MEM_OBJECT_IMAGE2D], *rest = type + strlen(name);
    return !strncmp(type, name, strlen(name)) && (!strcmp(rest, "_t") || !strcmp(rest, "_depth_t"));
}

static cl_int set_image(cl_kernel kernel, const parameter *of, cl_mem image) {
    if (!is_memory_of(kernel, image) || !memory_is_image(image))
        return refuse_argument(kernel, of, CL_INVALID_MEM_OBJECT, "but it is given no image of this context");
    if (!suits_type(image, of->info.type))
        return refuse_argument(kernel, of, CL_INVALID_ARG_VALUE, "but it is given another type of image");
    if ((of->info.access == SLC_READ && image->flags & CL_MEM_WRITE_ONLY) ||
        (of->info.access == SLC_DISCARD && image->flags & CL_MEM_READ_ONLY))
        return refuse_argument(kernel, of, CL_INVALID_ARG_VALUE, "whose access the image's flags do not allow");
    const void *layout = memcpy(kernel->values + of->value_offset, &image->layout, sizeof image->layout);
    kernel->args[of->slot + 1] = slc_bytes(layout, sizeof image->layout);
    return bind(kernel, of, slc_pointer(NULL), image);
}

static cl_int set_sampler(cl_kernel kernel, const parameter *of, cl_sampler sampler) {
    if (!object_is(sampler, KIND_SAMPLER))
        return refuse_argument(kernel, of, CL_INVALID_SAMPLER, "but it is given no sampler");
    return bind(kernel, of, slc_sampler(sampler_flags(sampler)), NULL);
}

static cl_int set_local(cl_kernel kernel, const parameter *of, size_t size, const void *value) {
    if (value) return refuse_argument(kernel, of, CL_INVALID_ARG_VALUE, "in local memory, so arg_value must be NULL");
    if (!size) return refuse_argument(kernel, of, CL_INVALID_ARG_SIZE, "in local memory, but arg_size is 0");
    return bind(kernel, of, slc_local(size), NULL);
}

cl_int kernel_check_index(cl_kernel kernel, cl_uint index) {
    if (!object_is(kernel, KIND_KERNEL)) return object_refuse(kernel, KIND_KERNEL, "kernel");
    if (index < kernel->entry->parameter_count) return CL_SUCCESS;
    return refuse(CL_INVALID_ARG_INDEX, "arg_index is %u, but %s has %zu arguments", index, kernel->entry->info.name,
                  kernel->entry->parameter_count);
}

cl_int kernel_set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    cl_int error = kernel_check_index(kernel, index);
    if (error) return error;
    const parameter *of = &kernel->entry->parameters[index];
    slc_parameter_kind kind = of->info.kind;
    if (kind == SLC_PARAMETER_VALUE) return set_value(kernel, of, size, value);
    if (kind == SLC_PARAMETER_LOCAL) return set_local(kernel, of, size, value);
    if (size != sizeof(void *)) return refuse_size(kernel, of, size, sizeof(void *));
    if (kind == SLC_PARAMETER_GLOBAL || kind == SLC_PARAMETER_CONSTANT) return set_buffer(kernel, of, handle_at(value));
    if (kind == SLC_PARAMETER_SAMPLER) return set_sampler(kernel, of, handle_at(value));
    if (!value) return refuse_argument(kernel, of, CL_INVALID_ARG_VALUE, "but arg_value is NULL");
    return set_image(kernel, of, handle_at(value));
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    return answer(__func__, kernel, kernel_set_argument(kernel, index, size, value));
}

cl_int kernel_set_pointer(cl_kernel kernel, cl_uint index, const void *pointer) {
    cl_int error = kernel_check_index(kernel, index);
    if (error) return error;
    const parameter *of = &kernel->entry->parameters[index];
    if (of->info.kind != SLC_PARAMETER_GLOBAL && of->info.kind != SLC_PARAMETER_CONSTANT)
        return refuse_argument(kernel, of, CL_INVALID_ARG_VALUE, "which is no pointer to global or constant memory");
    return bind(kernel, of, slc_pointer(pointer), NULL);
}
