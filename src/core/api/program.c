#include "core/api/program.h"

#include "base/isolate.h"
#include "core/api/context.h"
#include "core/sched/deferred_free.h"

#include <string.h>

/* A version of the program on one device. */
typedef struct module_slot {
    backend_source source;
    lang_module *owned; /* `source.checked`, unless that is shared with an earlier device */
    backend_module *module;
    failure *failure; /* diagnostics, kept so that a bad source is compiled once */
} module_slot;

typedef struct version {
    slc_language language;
    bool is_checked; /* the front end has taken it, for some device */
    bool is_object;  /* only compiled */
    text data;
    char *path, *flags;
    module_slot *modules; /* by device */
} version;

struct slc_program {
    handle handle;
    slc_function *function; /* of a function kernel, whose one version has no source */
    pthread_mutex_t lock;   /* owns the kernels and modules. Held while building, and never with a domain. */
    named_kernel *kernels;
    deferred destruction;
    size_t version_count;
    version versions[];
};

static const char *const LANGUAGE_NAMES[] = {"OpenCL C", "CUDA C", "PTX", "cubin", "SPIR-V"};

static void destroy(deferred *due) {
    slc_program *program = CONTAINER(due, slc_program, destruction);
    const slc_context *context = program->handle.context;
    for (version *each = program->versions; each < program->versions + program->version_count; each++) {
        for (size_t i = 0; each->modules && i < context->device_count; i++) {
            if (each->modules[i].module) context->devices[i].table->module_free(each->modules[i].module);
            failure_release(each->modules[i].failure);
        }
        for (size_t i = 0; each->modules && i < context->device_count; i++) lang_free(each->modules[i].owned);
        text_free(&each->data);
        free(each->path);
        free(each->flags);
        free(each->modules);
    }
    for (named_kernel *named = program->kernels, *next; named; named = next) {
        next = named->next;
        free(named->name);
        free(named);
    }
    pthread_mutex_destroy(&program->lock);
    handle_free(program);
}

static slc_status release_program(handle *last) {
    slc_context *context = handle_close(last);
    defer(context, &((slc_program *)last)->destruction, destroy);
    context_drop(context);
    return SLC_OK;
}

static slc_status make_program(slc_context *context, size_t count, slc_program **made) {
    slc_program *program = calloc(1, sizeof *program + count * sizeof(version));
    if (!program) return fail_no_memory();
    handle_open(&program->handle, HANDLE_PROGRAM, context, release_program);
    pthread_mutex_init(&program->lock, NULL);
    program->version_count = count;
    *made = program;
    for (size_t i = 0; i < count; i++) {
        program->versions[i].modules = calloc(context->device_count, sizeof(module_slot));
        if (!program->versions[i].modules) return fail_no_memory();
    }
    return SLC_OK;
}

/* What OpenCL C is made from: a source, or else objects. */
typedef struct origin {
    const slc_source *source;
    slc_program *const *objects;
    size_t object_count;
} origin;

static slc_status link_for_device(const origin *from, size_t index, lang_features features, lang_module **module) {
    const lang_module **units = calloc(from->object_count, sizeof *units);
    slc_status status = units ? SLC_OK : fail_no_memory();
    for (size_t i = 0; units && !status && i < from->object_count; i++) {
        const module_slot *slot = &from->objects[i]->versions[0].modules[index];
        units[i] = slot->source.checked;
        status = failure_repeat(slot->failure);
    }
    if (!status) status = lang_link(units, from->object_count, features, module);
    free(units);
    return status;
}

/* Shares the module, or the diagnostics, of an earlier device that the source cannot tell from this one. */
static slc_status check_for_device(const slc_context *context, version *made, const origin *from, size_t index) {
    module_slot *slot = &made->modules[index];
    lang_features features = context->devices[index].native->features;
    for (size_t i = 0; i < index; i++) {
        const module_slot *earlier = &made->modules[i];
        if (!earlier->source.checked && !earlier->failure) continue;
        if (earlier->owned ? !lang_suits(earlier->owned, features) : context->devices[i].native->features != features)
            continue;
        slot->source.checked = earlier->source.checked;
        return failure_repeat(earlier->failure);
    }
    slc_status status;
    if (from->source) {
        lang_source source = {text_string(&made->data),
                              made->data.size,
                              made->path,
                              made->flags,
                              from->source->headers,
                              from->source->header_count,
                              made->language == SLC_SPIRV};
        status = (made->is_object ? lang_compile_unit : lang_compile_for)(&source, features, &slot->owned);
    } else {
        status = link_for_device(from, index, features, &slot->owned);
    }
    slot->source.checked = slot->owned;
    return status;
}

static bool goes_to_driver(const version *of, const slc_device *device) {
    return of->language != SLC_OPENCL_C && !of->is_object && device->table->languages >> of->language & 1;
}

/* A source may refuse some devices, as with #error. Those keep the diagnostics for their first launch. So do all for
 * SPIR-V, since the program's other sources may serve them. */
static slc_status check_source(const slc_context *context, version *made, const origin *from) {
    bool may_fail = made->language == SLC_SPIRV && !made->is_object;
    for (size_t i = 0; i < context->device_count; i++) {
        if (goes_to_driver(made, &context->devices[i])) continue;
        made->modules[i].source.language = SLC_OPENCL_C;
        slc_status status = check_for_device(context, made, from, i);
        bool is_kept = status == SLC_BUILD_FAILED || (status && may_fail && status != SLC_NO_MEMORY);
        if (is_kept) status = (made->modules[i].failure = failure_create(status))->status;
        if (status && (!is_kept || status == SLC_NO_MEMORY)) return status;
        made->is_checked |= !status;
    }
    return made->is_checked || may_fail ? SLC_OK : failure_repeat(made->modules[0].failure);
}

static slc_status take_source(const slc_context *context, version *made, const slc_source *given) {
    slc_status status = check_reserved(given->reserved, sizeof given->reserved, "source");
    if (status) return status;
    if ((unsigned)given->language > SLC_SPIRV)
        return fail(SLC_INVALID, "source.language is %d, which is no slc_language", (int)given->language);
    if (!given->data && !given->path) return fail(SLC_INVALID, "the source has neither data nor a path");
    if (given->data && !given->size && given->language >= SLC_CUBIN)
        return fail(SLC_INVALID, "source.size is needed for %s, which is not text", LANGUAGE_NAMES[given->language]);
    if (given->header_count && given->language != SLC_OPENCL_C)
        return fail(SLC_INVALID, "source.headers is for OpenCL C, not %s", LANGUAGE_NAMES[given->language]);
    for (size_t i = 0; i < given->header_count; i++)
        if (!given->headers || !given->headers[i].name || !given->headers[i].text)
            return fail(SLC_INVALID, "header %zu of the source needs a name and a text", i);

    if (given->data)
        text_add_bytes(&made->data, given->data, given->size ? given->size : strlen(given->data));
    else
        status = text_add_file(&made->data, given->path);
    if (status) return status;
    made->path = given->path ? strdup(given->path) : NULL;
    made->flags = given->flags ? strdup(given->flags) : NULL;
    if (made->data.failed || !made->path != !given->path || !made->flags != !given->flags) return fail_no_memory();

    made->language = given->language;
    for (size_t i = 0; i < context->device_count; i++)
        made->modules[i].source =
            (backend_source){given->language, NULL, text_string(&made->data), made->data.size, made->path, made->flags};
    bool is_read = given->language == SLC_OPENCL_C || given->language == SLC_SPIRV;
    return is_read ? check_source(context, made, &(origin){.source = given}) : SLC_OK;
}

/* Gives the caller the program, or after a failure releases what there is of it. */
static slc_status deliver(slc_program *made, slc_status status, slc_program **result) {
    if (status)
        slc_release(made);
    else
        *result = made;
    return status;
}

slc_status slc_program_create(slc_context *context, const slc_source *sources, size_t count, slc_program **program) {
    enum { MAX_SOURCES = 256 };
    slc_program *made = NULL;
    slc_status status = check_result(program, "program");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status && (!sources || !count)) status = fail(SLC_INVALID, "a program needs at least one source");
    if (!status && count > MAX_SOURCES)
        status = fail(SLC_LIMIT, "there are %zu sources, but the limit is %d", count, MAX_SOURCES);
    if (!status) status = make_program(context, count, &made);
    for (size_t i = 0; !status && i < count; i++) status = take_source(context, &made->versions[i], &sources[i]);
    return answer(__func__, deliver(made, status, program));
}

slc_status slc_program_compile(slc_context *context, const slc_source *source, slc_program **object) {
    slc_program *made = NULL;
    slc_status status = check_result(object, "object");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status && (!source || (source->language != SLC_OPENCL_C && source->language != SLC_SPIRV)))
        status = fail(SLC_INVALID, "it needs a source in OpenCL C or SPIR-V");
    if (!status) status = make_program(context, 1, &made);
    if (!status) made->versions[0].is_object = true;
    if (!status) status = take_source(context, made->versions, source);
    return answer(__func__, deliver(made, status, object));
}

slc_status slc_program_link(slc_context *context, slc_program *const *objects, size_t count, slc_program **program) {
    slc_program *made = NULL;
    slc_status status = check_result(program, "program");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status && (!objects || !count)) status = fail(SLC_INVALID, "a program needs at least one object");
    for (size_t i = 0; !status && i < count; i++) {
        status = handle_check(objects[i], HANDLE_PROGRAM, "an object", context);
        if (!status && !objects[i]->versions[0].is_object)
            status = fail(SLC_INVALID, "object %zu was not made by slc_program_compile", i);
    }
    if (!status) status = make_program(context, 1, &made);
    if (!status) status = check_source(context, made->versions, &(origin){NULL, objects, count});
    return answer(__func__, deliver(made, status, program));
}

const char *slc_program_log(slc_program *program) {
    if (answer(__func__, handle_check(program, HANDLE_PROGRAM, "program", NULL))) return "";
    for (const version *each = program->versions; each < program->versions + program->version_count; each++)
        for (size_t i = 0; i < program->handle.context->device_count; i++)
            if (each->modules[i].owned && *lang_log(each->modules[i].owned)) return lang_log(each->modules[i].owned);
    return "";
}

slc_status program_checked(const slc_program *program, const slc_device *device, const lang_module **checked) {
    const module_slot *found = NULL;
    for (const version *each = program->versions + program->version_count; each-- > program->versions;) {
        if (each->language == SLC_OPENCL_C ? each->is_checked
                                           : !found && each->modules[device->index].source.language == SLC_OPENCL_C)
            found = &each->modules[device->index];
    }
    if (!found) return fail(SLC_UNSUPPORTED, "the program has no source in OpenCL C");
    *checked = found->source.checked;
    return failure_repeat(found->failure);
}

/* ---- Kernels ---- */

const lang_kernel *module_find_kernel(const lang_module *within, const char *name) {
    for (size_t i = 0; within && i < lang_kernel_count(within); i++)
        if (!strcmp(lang_kernel_at(within, i)->name, name)) return lang_kernel_at(within, i);
    return NULL;
}

/* Other languages show their names only once they are built. */
static slc_status check_name(const slc_program *program, const char *name) {
    const lang_module *first = NULL;
    if (program->versions[0].is_object)
        return fail(SLC_INVALID, "the program is an object, which must be linked first");
    for (const version *each = program->versions; each < program->versions + program->version_count; each++) {
        if (!each->is_checked) return SLC_OK;
        for (size_t i = 0; i < program->handle.context->device_count; i++) {
            if (goes_to_driver(each, &program->handle.context->devices[i])) return SLC_OK;
            if (module_find_kernel(each->modules[i].owned, name)) return SLC_OK;
            if (!first) first = each->modules[i].owned;
        }
    }
    text names = {0};
    for (size_t i = 0; i < lang_kernel_count(first); i++)
        text_format(&names, "%s%s", i ? ", " : "", lang_kernel_at(first, i)->name);
    error_set("the program has no kernel named \"%s\"; it has %s", name, names.size ? text_string(&names) : "none");
    text_free(&names);
    return SLC_INVALID;
}

static named_kernel *find_or_add(slc_program *program, const char *name) {
    for (named_kernel *named = program->kernels; named; named = named->next)
        if (!strcmp(named->name, name)) return named;
    named_kernel *named = calloc(1, sizeof *named + program->handle.context->device_count * sizeof(built_kernel));
    if (named) named->name = strdup(name);
    if (!named || !named->name) {
        free(named);
        return NULL;
    }
    named->next = program->kernels;
    return program->kernels = named;
}

static slc_status release_kernel(handle *last) {
    slc_context *context = handle_close(last);
    slc_release(((slc_kernel *)last)->program);
    handle_free(last);
    context_drop(context);
    return SLC_OK;
}

static slc_status make_kernel(slc_program *program, const char *name, slc_kernel **made) {
    pthread_mutex_lock(&program->lock);
    named_kernel *named = find_or_add(program, name);
    pthread_mutex_unlock(&program->lock);
    slc_kernel *kernel = named ? malloc(sizeof *kernel) : NULL;
    if (!kernel) return fail_no_memory();
    handle_open(&kernel->handle, HANDLE_KERNEL, program->handle.context, release_kernel);
    slc_retain(program);
    kernel->program = program;
    kernel->named = named;
    *made = kernel;
    return SLC_OK;
}

slc_status slc_program_kernel(slc_program *program, const char *name, slc_kernel **kernel) {
    slc_status status = check_result(kernel, "kernel");
    if (!status) status = handle_check(program, HANDLE_PROGRAM, "program", NULL);
    if (!status) status = name ? check_name(program, name) : fail(SLC_INVALID, "name is NULL");
    if (!status) status = make_kernel(program, name, kernel);
    return answer(__func__, status);
}

slc_status kernel_create(slc_context *context, slc_function *function, const char *opencl_c, const char *name,
                         slc_kernel **made) {
    slc_program *program = NULL;
    slc_status status = make_program(context, 1, &program);
    if (!status) program->function = function;
    if (!status && !function) status = take_source(context, program->versions, &(slc_source){.data = opencl_c});
    if (!status) status = make_kernel(program, name, made);
    slc_release(program);
    return status;
}

slc_status slc_function_kernel(slc_context *context, slc_function *function, const char *name, slc_kernel **kernel) {
    slc_status status = check_result(kernel, "kernel");
    if (!status) status = handle_check(context, HANDLE_CONTEXT, "context", NULL);
    if (!status && !function) status = fail(SLC_INVALID, "function is NULL");
    if (!status) status = kernel_create(context, function, NULL, name ? name : "function kernel", kernel);
    return answer(__func__, status);
}

void kernel_give_to_context(slc_kernel *kernel) {
    registry_close(&kernel->handle);
    registry_close(&kernel->program->handle);
    context_drop(kernel->program->handle.context);
    context_drop(kernel->handle.context);
}

void kernel_free_with_context(slc_kernel *kernel) {
    if (kernel) destroy(&kernel->program->destruction);
    if (kernel) handle_free(kernel);
}

/* ---- Building ---- */

static slc_status build_module(const slc_program *program, version *from, slc_device *device) {
    module_slot *slot = &from->modules[device->index];
    if (slot->module || slot->failure) return failure_repeat(slot->failure);
    backend_module *module = NULL;
    slc_status status = program->function
                            ? device->table->pool->build_function(device->native, program->function, &module)
                            : device->table->build(device->native, &slot->source, &module);
    /* OpenCL C has been checked already. So the fault is the tools', as when a signal ends the compiler or the disk is
     * full, and the next attempt may succeed. */
    if (status == SLC_BUILD_FAILED && !slot->source.checked) slot->failure = failure_create(status);
    if (!status) slot->module = module;
    return status;
}

static slc_status build_version(slc_kernel *kernel, version *from, slc_device *device) {
    static _Atomic uint64_t last_id;
    const slc_program *program = kernel->program;
    const char *name = kernel->named->name;
    built_kernel *built = &kernel->named->built[device->index];
    built->checked = module_find_kernel(from->modules[device->index].source.checked, name);
    lang_features missing = built->checked ? built->checked->needs & ~device->native->features : 0;
    if (missing)
        return fail(SLC_UNSUPPORTED, "%s uses %s, which %s lacks", name, lang_feature_name(missing),
                    device->native->info.name);
    slc_status status = build_module(program, from, device);
    if (!status)
        status = device->table->kernel(from->modules[device->index].module, program->function ? "" : name,
                                       built->checked, &built->native);
    if (status) return status;
    built->native->id = atomic_fetch_add(&last_id, 1) + 1;
    built->native->name = name;
    built->native->checked = built->checked;
    built->takes_offset = built->checked || program->function;
    atomic_store_explicit(&built->is_ready, true, memory_order_release);
    return SLC_OK;
}

/* The nearer a language is to the device the sooner it is tried, and SPIR-V that must be translated is the farthest.
 * The next is tried only if this one lacks the kernel or is a binary for another chip: a mistake in a source is never
 * passed over. */
static slc_status build_best(slc_kernel *kernel, slc_device *device) {
    enum { TRANSLATED = SLC_OPENCL_C - 1 };
    slc_program *program = kernel->program;
    const slc_device_info *info = &device->native->info;
    if (program->function && device->table->pool) return build_version(kernel, program->versions, device);
    if (program->function)
        return fail(SLC_UNSUPPORTED, "%s is a function kernel, which runs on cpu but not on %s", kernel->named->name,
                    info->backend);

    slc_status status = fail(SLC_UNSUPPORTED, "the program has %s in %s, which the %s back end does not take",
                             kernel->named->name, LANGUAGE_NAMES[program->versions[0].language], info->backend);
    for (int language = SLC_SPIRV; language >= TRANSLATED; language--) {
        for (version *each = program->versions; each < program->versions + program->version_count; each++) {
            bool is_taken = device->table->languages >> each->language & 1;
            if (is_taken ? (int)each->language != language : each->language != SLC_SPIRV || language != TRANSLATED)
                continue;
            const lang_module *checked = each->modules[device->index].source.checked;
            if (checked && !module_find_kernel(checked, kernel->named->name)) {
                if (program->version_count == 1) /* the preprocessor left it out for this device */
                    return fail(SLC_UNSUPPORTED, "the source does not define %s for %s", kernel->named->name,
                                info->name);
                continue;
            }
            status = build_version(kernel, each, device);
            if (!status || status == SLC_NO_MEMORY) return status;
            if (status != SLC_INVALID && status != SLC_UNSUPPORTED && language != SLC_CUBIN) return status;
        }
    }
    return status;
}

typedef struct build_request {
    slc_kernel *kernel;
    slc_device *device;
} build_request;

static slc_status build_requested(void *data) {
    const build_request *request = data;
    return build_best(request->kernel, request->device);
}

slc_status kernel_build(slc_kernel *kernel, slc_device *device) {
    ASSERT(holds_no_lock());
    pthread_mutex_lock(&kernel->program->lock);
    bool is_ready = kernel->named->built[device->index].is_ready;
    slc_status status = is_ready ? SLC_OK : isolate(build_requested, &(build_request){kernel, device});
    pthread_mutex_unlock(&kernel->program->lock);
    return status;
}

slc_status slc_kernel_build(slc_kernel *kernel, slc_device *device, size_t *max_group_size) {
    const built_kernel *built;
    slc_status status = handle_check(kernel, HANDLE_KERNEL, "kernel", NULL);
    if (!status) status = handle_check(device, HANDLE_DEVICE, "device", kernel->handle.context);
    if (!status) status = kernel_for(kernel, device, &built);
    if (!status && max_group_size) *max_group_size = built->native->max_group_size;
    return answer(__func__, status);
}
