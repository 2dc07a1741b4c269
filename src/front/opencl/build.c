/* Building, compiling and linking. These check the source; a kernel's code is made at its first launch. */
#include "front/opencl/kernel.h"

#include <stdio.h>

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

/* What a call gives for a bad option, and for a bad program. */
typedef struct build_errors {
    cl_int options, failure;
} build_errors;

static const build_errors OF_BUILD = {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
static const build_errors OF_COMPILE = {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE};
static const build_errors OF_LINK = {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};

/* Everything up to the entry points needs the program's lock. */

static void replace_text(char **text, const char *with) {
    free(*text);
    *text = with ? strdup(with) : NULL;
}

/* Puts a failure's diagnostics in the log. */
static cl_int note(cl_program program, slc_status status, build_errors errors) {
    if (!status) return CL_SUCCESS;
    replace_text(&program->log, runtime_message());
    cl_int error = translate(status);
    return status == SLC_NO_MEMORY ? error : status == SLC_INVALID ? errors.options : errors.failure;
}

/* ---- Entries ---- */

static size_t value_size(const slc_parameter_info *of) {
    return of->kind == SLC_PARAMETER_IMAGE ? sizeof(slc_image) : of->kind == SLC_PARAMETER_VALUE ? of->size : 0;
}

static slc_status make_entry(slc_program *from, slc_device *device, size_t index, entry *made) {
    slc_status status = slc_program_describe_kernel(from, device, index, &made->info);
    if (!status) status = slc_program_kernel(from, made->info.name, &made->native);
    if (!status && !(made->parameters = calloc(made->info.parameter_count + 1, sizeof *made->parameters)))
        return slc_fail(SLC_NO_MEMORY, "out of host memory");
    for (size_t slot = 0; !status && slot < made->info.parameter_count; slot++) {
        parameter *next = &made->parameters[made->parameter_count];
        status = slc_program_describe_parameter(from, device, index, slot, &next->info);
        if (status || next->info.kind == SLC_PARAMETER_LAYOUT) continue;
        next->slot = slot;
        next->value_offset = made->values_size;
        made->values_size += value_size(&next->info);
        made->parameter_count++;
    }
    return status;
}

static slc_status make_entries(cl_program program) {
    slc_device *device = program->object.context->device->native;
    slc_program_info info;
    slc_status status = slc_program_describe(program->executable, device, &info);
    if (status) return status;
    program->variables_size = info.variables_size;
    program->entries = calloc(info.kernel_count + 1, sizeof *program->entries);
    if (!program->entries) return slc_fail(SLC_NO_MEMORY, "out of host memory");
    program->entry_count = info.kernel_count;
    for (size_t i = 0; !status && i < info.kernel_count; i++)
        status = make_entry(program->executable, device, i, &program->entries[i]);
    return status;
}

/* ---- From a binary's units to the runtime's programs ---- */

static cl_int check_unit(cl_program program, size_t index, bool is_whole, build_errors errors, slc_program **made) {
    slc_source source;
    char *flags;
    cl_int error = binary_read_unit(&program->binary, index, &source);
    if (error) return error;
    if (asprintf(&flags, "%s %s", program->object.context->device->build_flags, source.flags) < 0) {
        error = refuse_no_memory();
    } else {
        source.flags = flags;
        error =
            note(program,
                 is_whole ? slc_program_create(runtime, &source, 1, made) : slc_program_compile(runtime, &source, made),
                 errors);
        free(flags);
    }
    binary_free_unit(&source);
    if (!error) replace_text(&program->log, slc_program_log(*made));
    return error;
}

/* The runtime accepts a source that any of its devices does, and describing it tells of this one. */
static cl_int make_objects(cl_program program, build_errors errors) {
    if (!program->objects && !(program->objects = calloc(program->binary.unit_count, sizeof *program->objects)))
        return refuse_no_memory();
    slc_device *device = program->object.context->device->native;
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; !error && i < program->binary.unit_count; i++) {
        if (!program->objects[i]) error = check_unit(program, i, false, errors, &program->objects[i]);
        if (!error)
            error = note(program, slc_program_describe(program->objects[i], device, &(slc_program_info){0}), errors);
    }
    return error;
}

static cl_int make_executable(cl_program program, build_errors errors) {
    size_t count = program->binary.unit_count;
    cl_int error;
    /* Level Zero's driver would take whole SPIR-V itself, and could not describe it. */
    bool is_direct = strcmp(program->object.context->device->info->backend, "level_zero") != 0;
    if (count == 1 && !program->objects && is_direct)
        error = check_unit(program, 0, true, errors, &program->executable);
    else if (!(error = make_objects(program, errors)))
        error = note(program, slc_program_link(runtime, program->objects, count, &program->executable), errors);
    return error ? error : note(program, make_entries(program), errors);
}

/* ---- What the three calls share ---- */

static cl_int check_request(cl_context context, cl_uint device_count, const cl_device_id *devices,
                            build_callback notify, void *data) {
    if (data && !notify) return refuse(CL_INVALID_VALUE, "user_data is given, but pfn_notify is NULL");
    return context_check_devices(context, device_count, devices);
}

static cl_int begin(cl_program program, const char *options) {
    if (program->kernel_count) return refuse(CL_INVALID_OPERATION, "the program still has kernel objects");
    program_clear(program);
    replace_text(&program->options, options);
    replace_text(&program->log, NULL);
    return CL_SUCCESS;
}

static cl_int end(cl_program program, cl_int error, bool keeps_binary) {
    program->status = error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    if (error) program_clear(program);
    if (error && !keeps_binary) binary_free(&program->binary);
    return error;
}

static cl_int replace_binary(cl_program program, binary *made) {
    cl_int error = binary_end(made);
    if (error) return error;
    binary_free(&program->binary);
    program->binary = *made;
    return CL_SUCCESS;
}

/* With no lock held. A callback comes after every attempt, but not after a call that was refused. */
static cl_int conclude(const char *call, cl_program program, cl_int error, build_errors errors, build_callback notify,
                       void *data) {
    answer(call, program, error);
    if (notify && (!error || error == errors.failure)) notify(program, data);
    return error;
}

/* ---- The calls ---- */

static void add_own_unit(cl_program program, binary *made, const char *options) {
    if (!options) options = "";
    if (program->il)
        binary_add_spirv(made, program->il, program->il_size, options, program->constants ? program->constants : "");
    else
        binary_add_unit(made, program->source, options);
}

/* A binary keeps the options that it was first built with. */
static cl_int build(cl_program program, const char *options) {
    if (program->is_linked) return refuse(CL_INVALID_OPERATION, "the program was made by clLinkProgram");
    cl_int error = begin(program, options);
    if (error) return error;
    binary made;
    binary_begin(&made, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    bool has_code = program->source || program->il;
    if (has_code)
        add_own_unit(program, &made, options);
    else
        binary_add_all(&made, &program->binary);
    error = replace_binary(program, &made);
    return end(program, error ? error : make_executable(program, OF_BUILD), !has_code);
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices, const char *options,
                      build_callback notify, void *data) {
    cl_int error = object_check(program, KIND_PROGRAM, "program");
    if (!error) error = check_request(program->object.context, device_count, devices, notify, data);
    if (error) return answer(__func__, program, error);
    pthread_mutex_lock(&program->lock);
    error = build(program, options);
    pthread_mutex_unlock(&program->lock);
    return conclude(__func__, program, error, OF_BUILD, notify, data);
}

static cl_int check_headers(cl_uint count, const cl_program *headers, const char **names) {
    if (count ? !headers || !names : headers || names)
        return refuse(CL_INVALID_VALUE, "num_input_headers is %u, which does not suit the lists of headers", count);
    for (cl_uint i = 0; i < count; i++) {
        cl_int error = object_check(headers[i], KIND_PROGRAM, "a header");
        if (error) return error;
        if (!headers[i]->source || !names[i]) return refuse(CL_INVALID_VALUE, "header %u needs a source and a name", i);
    }
    return CL_SUCCESS;
}

static cl_int compile(cl_program program, const char *options, cl_uint count, const cl_program *headers,
                      const char **names) {
    cl_int error = program->source || program->il ? begin(program, options)
                                                  : refuse(CL_INVALID_OPERATION, "the program has no source");
    if (error) return error;
    binary made;
    binary_begin(&made, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    add_own_unit(program, &made, options);
    for (cl_uint i = 0; !program->il && i < count; i++) binary_add_header(&made, names[i], headers[i]->source);
    error = replace_binary(program, &made);
    return end(program, error ? error : make_objects(program, OF_COMPILE), false);
}

cl_int clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices, const char *options,
                        cl_uint header_count, const cl_program *headers, const char **names, build_callback notify,
                        void *data) {
    cl_int error = object_check(program, KIND_PROGRAM, "program");
    if (!error) error = check_request(program->object.context, device_count, devices, notify, data);
    if (!error) error = check_headers(header_count, headers, names);
    if (error) return answer(__func__, program, error);
    pthread_mutex_lock(&program->lock);
    error = compile(program, options, header_count, headers, names);
    pthread_mutex_unlock(&program->lock);
    return conclude(__func__, program, error, OF_COMPILE, notify, data);
}

/* All but the first only allow what a linker need not do. */
static cl_int read_link_options(const char *options, bool *is_library) {
    static const char *const known[] = {"-create-library",
                                        "-enable-link-options",
                                        "-cl-denorms-are-zero",
                                        "-cl-no-signed-zeros",
                                        "-cl-no-signed-zeroes",
                                        "-cl-finite-math-only",
                                        "-cl-fast-relaxed-math",
                                        "-cl-unsafe-math-optimizations",
                                        "-cl-no-subgroup-ifp",
                                        "-cl-kernel-arg-info",
                                        "-g"};
    size_t length;
    for (const char *word = options ? options : ""; *(word += strspn(word, " \t\n")); word += length) {
        length = strcspn(word, " \t\n");
        size_t i = 0;
        while (i < COUNT_OF(known) && (strlen(known[i]) != length || strncmp(word, known[i], length) != 0)) i++;
        if (i == COUNT_OF(known))
            return refuse(CL_INVALID_LINKER_OPTIONS, "\"%.*s\" is no option of the linker", (int)length, word);
        *is_library |= !i;
    }
    return CL_SUCCESS;
}

/* Adds an input's units to the new program's binary, and the objects that it has of them. */
static cl_int take_input(cl_program program, cl_program input) {
    cl_program_binary_type type = binary_type(&input->binary);
    if (type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT && type != CL_PROGRAM_BINARY_TYPE_LIBRARY)
        return refuse(CL_INVALID_OPERATION, "an input is neither a compiled object nor a library");
    size_t first = program->binary.unit_count, count = input->binary.unit_count;
    slc_program **objects = realloc((void *)program->objects, (first + count) * sizeof *objects);
    if (!objects) return refuse_no_memory();
    program->objects = objects;
    for (size_t i = 0; i < count; i++) slc_retain(objects[first + i] = input->objects ? input->objects[i] : NULL);
    binary_add_all(&program->binary, &input->binary);
    return CL_SUCCESS;
}

/* No other thread knows the program yet. */
static cl_int link_inputs(cl_program program, const char *options, cl_uint count, const cl_program *inputs) {
    bool is_library = false;
    cl_int error = read_link_options(options, &is_library);
    program->is_linked = true;
    replace_text(&program->options, options);
    binary_begin(&program->binary, is_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    for (cl_uint i = 0; !error && i < count; i++) {
        if ((error = object_check(inputs[i], KIND_PROGRAM, "an input"))) break;
        pthread_mutex_lock(&inputs[i]->lock);
        error = take_input(program, inputs[i]);
        pthread_mutex_unlock(&inputs[i]->lock);
    }
    if (!error) error = binary_end(&program->binary);
    return end(program, error || is_library ? error : make_executable(program, OF_LINK), false);
}

cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices, const char *options,
                         cl_uint count, const cl_program *inputs, build_callback notify, void *data,
                         cl_int *error_out) {
    cl_program made = NULL;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error) error = check_request(context, device_count, devices, notify, data);
    if (!error && (!count || !inputs)) error = refuse(CL_INVALID_VALUE, "the list of programs is empty");
    if (!error)
        error = (made = program_create(context)) ? link_inputs(made, options, count, inputs) : refuse_no_memory();
    if (error && error != CL_LINK_PROGRAM_FAILURE) { /* that one leaves a program, for its log */
        if (made) clReleaseProgram(made);
        return answer_with(__func__, context, error, error_out, NULL);
    }
    if (error_out) *error_out = error;
    conclude(__func__, made, error, OF_LINK, notify, data);
    return made;
}
