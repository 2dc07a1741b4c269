#include "backends/cuda/module.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

struct backend_module {
    gpu_device *device;
    backend_source source;
    void *handle;
    gpu_image image;      /* of CUDA C, kept for its symbols */
    gpu_kernel *kernels;  /* the core asks for one at a time */
    pthread_mutex_t lock; /* for making a variant */
};

static slc_status load_image(gpu_device *device, const void *code, void **module) {
    char log[4096] = "";
    /* The driver compiles anything but a cubin. */
    bool compiles = strncmp(code, ELFMAG, SELFMAG) != 0;
    if (compiles && !compiler_enter()) return fail_exiting();
    gpu_result result = device->driver->module_load(code, log, sizeof log - 1, module);
    if (gpu_can_retry(device, result)) result = device->driver->module_load(code, log, sizeof log - 1, module);
    if (compiles) compiler_leave();
    slc_status status = gpu_check(device, result, "load the program");
    if (!status) return SLC_OK;
    *module = NULL;
    /* A device that has faulted refuses good code too. */
    bool broken = device->driver->stream_query(device->pool_stream) == result;
    if (status == SLC_NO_MEMORY || broken) return status;
    return fail(SLC_BUILD_FAILED, "%s%s%s", error_message(), *log ? "\n" : "", log);
}

slc_status gpu_load_source(gpu_device *device, gpu_compilation *what, gpu_image *image, void **module) {
    what->compiler = device->driver->compiler;
    what->architecture = device->properties.architecture;
    what->cache = device->cache;
    slc_status status = gpu_compile(what, image);
    return status ? status : load_image(device, image->bytes.data, module);
}

/* With the floating-point rules of `checked`. */
static slc_status load_code(gpu_device *device, const text *code, const lang_module *checked, void **handle) {
    gpu_image image = {0};
    gpu_compilation what = {.source = text_string(code),
                            .emitted = true,
                            .fast_math = lang_fast_math(checked),
                            .flushes_subnormals = lang_flushes_subnormals(checked)};
    slc_status status = gpu_load_source(device, &what, &image, handle);
    backend_count(&device->base, SLC_KERNEL_BUILDS, image.compiled);
    text_free(&image.bytes);
    return status;
}

static slc_status load_emitted(backend_module *module, lang_emit_options options, void **handle) {
    gpu_device *device = module->device;
    text code = {0};
    options.target = device->driver->target;
    options.lacking = ~device->base.features;
    slc_status status = lang_emit(module->source.checked, &options, &code);
    if (!status) status = load_code(device, &code, module->source.checked, handle);
    text_free(&code);
    return status;
}

slc_status gpu_load_fused(gpu_device *device, operation *const *launches, const lang_fusion *fusion, void **module) {
    lang_member members[LANG_MOST_MEMBERS];
    for (uint32_t i = 0; i < fusion->count; i++) {
        const gpu_kernel *kernel = gpu_kernel_of(launches[i]);
        members[i] = (lang_member){kernel->module->source.checked, kernel->checked};
    }
    text code = {0};
    slc_status status = lang_emit_fused(members, fusion, &code);
    if (!status) status = load_code(device, &code, gpu_kernel_of(launches[0])->module->source.checked, module);
    text_free(&code);
    return status;
}

static slc_status load_cuda_c(backend_module *module, const char *expression, gpu_image *image, void **handle) {
    const backend_source *source = &module->source;
    gpu_compilation what = {
        .source = source->data, .path = source->path, .flags = source->flags, .expression = expression};
    slc_status status = gpu_load_source(module->device, &what, image, handle);
    backend_count(&module->device->base, SLC_KERNEL_BUILDS, image->compiled);
    return status;
}

static bool lies_within(uint64_t offset, uint64_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

/* The driver takes no size, and would read a truncated file past its end. */
static bool is_whole_binary(const unsigned char *bytes, size_t size) {
    struct {
        uint32_t magic;
        uint16_t version, header_size;
        uint64_t size;
    } fat;
    Elf64_Ehdr header;
    if (size < sizeof header) return false;
    memcpy(&fat, bytes, sizeof fat);
    if (fat.magic == 0xba55ed50) return lies_within(fat.header_size, fat.size, size);
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof(Elf64_Shdr)) return false;
    return lies_within(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, size) &&
           lies_within(header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, size);
}

static gpu_result get_function(const backend_module *module, void *handle, const char *symbol, gpu_function *function) {
    return module->device->driver->function(handle, symbol, module->device->properties.local_memory, function);
}

/* CUDA keeps each call of printf in a ring until the host waits, and overwrites the oldest. If the ring cannot grow,
 * only a long output suffers, so the build goes on. */
static void make_room_to_print(const backend_module *module) {
    enum { RING_SIZE = 256 << 20 };
    const lang_module *checked = module->source.checked;
    bool prints = false;
    for (size_t i = 0; i < lang_kernel_count(checked); i++) prints |= lang_kernel_at(checked, i)->uses_printf;
    if (prints && module->device->driver->printf_reserve) module->device->driver->printf_reserve(RING_SIZE);
}

static slc_status load(backend_module *module) {
    const backend_source *source = &module->source;
    if (source->language == SLC_CUDA_C) return load_cuda_c(module, NULL, &module->image, &module->handle);
    if (source->language == SLC_CUBIN && !is_whole_binary(source->data, source->size))
        return fail(SLC_BUILD_FAILED, "%s is not a whole cubin or fat binary",
                    source->path ? source->path : "the source");
    if (source->language != SLC_OPENCL_C) return load_image(module->device, source->data, &module->handle);

    make_room_to_print(module);
    /* The driver would load each kernel at its first use, and wait for whatever is running then. */
    slc_status status = load_emitted(module, (lang_emit_options){0}, &module->handle);
    for (size_t i = 0; !status && i < lang_kernel_count(source->checked); i++) {
        gpu_function unused;
        if (lang_kernel_at(source->checked, i)->needs & ~module->device->base.features) continue;
        const char *symbol = lang_kernel_at(source->checked, i)->symbol;
        status = gpu_check(module->device, get_function(module, module->handle, symbol, &unused), "load a kernel");
    }
    return status;
}

slc_status gpu_build(backend_device *base, const backend_source *source, backend_module **module) {
    gpu_device *device = (gpu_device *)base;
    backend_module *made = calloc(1, sizeof *made);
    if (!made) return fail_no_memory();
    made->device = device;
    made->source = *source;
    pthread_mutex_init(&made->lock, NULL);
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (!status) {
        gpu_free_deferred_if_due(device);
        status = load(made);
        gpu_leave(device, &previous);
    }
    if (status)
        gpu_module_free(made);
    else
        *module = made;
    return status;
}

void gpu_module_free(backend_module *module) {
    gpu_device *device = module->device;
    gpu_caller previous;
    bool entered = module->handle && gpu_enter_to_free(device, &previous);
    while (module->kernels) {
        gpu_kernel *kernel = module->kernels;
        module->kernels = kernel->next;
        for (int i = 0; entered && i < VARIANT_COUNT; i++)
            if (kernel->variants[i].module) gpu_defer_unload(device, kernel->variants[i].module);
        if (entered && kernel->own_module) gpu_defer_unload(device, kernel->own_module);
        free((void *)kernel->base.parameters);
        free(kernel);
    }
    if (entered) {
        gpu_defer_unload(device, module->handle);
        gpu_leave(device, &previous);
    }
    text_free(&module->image.bytes);
    pthread_mutex_destroy(&module->lock);
    free(module);
}

/* ---- Kernels ---- */

static slc_status find_instance(backend_module *module, const char *name, gpu_kernel *kernel) {
    gpu_image image;
    slc_status status = load_cuda_c(module, name, &image, &kernel->own_module);
    if (status == SLC_BUILD_FAILED)
        status = fail(SLC_INVALID, "the program has no kernel %s: %s", name, error_message());
    if (!status)
        status = gpu_check(module->device, get_function(module, kernel->own_module, image.symbol, &kernel->function),
                           "load a kernel");
    text_free(&image.bytes);
    return status;
}

static slc_status find_native(backend_module *module, const char *name, gpu_kernel *kernel) {
    bool compiled = module->source.language == SLC_CUDA_C;
    const char *code = compiled ? module->image.bytes.data : module->source.data;
    size_t size = compiled ? module->image.size : module->source.size;
    kernel->prints = memmem(code, size, "printf", strlen("printf"));
    if (compiled && strchr(name, '<')) return find_instance(module, name, kernel);
    gpu_result result = get_function(module, module->handle, name, &kernel->function);
    if (result != GPU_NOT_FOUND) return gpu_check(module->device, result, "load a kernel");

    text symbol = {0}, first = {0};
    slc_status status = SLC_OK;
    for (size_t position = 0; !status && gpu_next_mangled(code, size, name, &position, &symbol);) {
        if (strcmp(symbol.data, text_string(&first)) == 0) continue;
        gpu_function candidate;
        if (get_function(module, module->handle, symbol.data, &candidate)) continue;
        if (first.size)
            status = fail(SLC_INVALID,
                          "the program has several kernels called %s: ask for one by its symbol, such as %s or %s",
                          name, first.data, symbol.data);
        text_add(&first, symbol.data);
        kernel->function = candidate;
    }
    if (symbol.failed || first.failed)
        status = fail_no_memory();
    else if (!first.size)
        status = fail(SLC_INVALID, "the program has no kernel called %s", name);
    text_free(&symbol);
    text_free(&first);
    return status;
}

static slc_status read_signature(gpu_device *device, gpu_kernel *kernel) {
    size_t count = 0, size;
    gpu_result result;
    while (!(result = device->driver->parameter_size(kernel->function.handle, count, &size))) count++;
    if (result != GPU_NOT_FOUND) return SLC_OK;
    backend_parameter *parameters = calloc(count + 1, sizeof *parameters);
    if (!parameters) return fail_no_memory();
    for (size_t i = 0; i < count; i++) device->driver->parameter_size(kernel->function.handle, i, &parameters[i].size);
    kernel->base.has_signature = true;
    kernel->base.parameters = parameters;
    kernel->base.parameter_count = count;
    return SLC_OK;
}

void gpu_set_limits(const gpu_device *device, gpu_kernel *kernel) {
    const gpu_properties *properties = &device->properties;
    kernel->base.max_group_size = (size_t)kernel->function.max_group_size;
    for (int i = 0; i < 3; i++) kernel->base.max_group[i] = (size_t)properties->max_group[i];
    if (properties->local_memory > kernel->function.local_size)
        kernel->base.max_local_size = (size_t)(properties->local_memory - kernel->function.local_size);
}

slc_status gpu_find_kernel(backend_module *module, const char *name, const lang_kernel *checked,
                           backend_kernel **found) {
    gpu_device *device = module->device;
    gpu_caller previous;
    slc_status status = gpu_enter(device, &previous);
    if (status) return status;
    gpu_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        status = fail_no_memory();
    } else if (checked) {
        kernel->prints = checked->uses_printf;
        status = gpu_check(device, get_function(module, module->handle, checked->symbol, &kernel->function),
                           "load a kernel");
    } else {
        status = find_native(module, name, kernel);
        if (!status) status = read_signature(device, kernel);
    }
    if (status && kernel && kernel->own_module) gpu_defer_unload(device, kernel->own_module);
    gpu_leave(device, &previous);
    if (status) {
        free(kernel);
        return status;
    }
    kernel->module = module;
    kernel->checked = checked;
    gpu_set_limits(device, kernel);
    kernel->base.any_size = checked && !checked->uses_group;
    kernel->next = module->kernels;
    module->kernels = kernel;
    *found = &kernel->base;
    return SLC_OK;
}

slc_status gpu_kernel_variant(gpu_kernel *kernel, gpu_variant variant, const gpu_function **function) {
    atomic_bool *ready = &kernel->variants[variant].ready;
    *function = &kernel->variants[variant].function;
    if (atomic_load_explicit(ready, memory_order_acquire)) return SLC_OK;

    backend_module *module = kernel->module;
    lang_emit_options options = {.only = kernel->checked,
                                 .folded = variant == VARIANT_FOLDED,
                                 .indirect = variant == VARIANT_INDIRECT,
                                 .restricted = variant == VARIANT_RESTRICTED};
    if (options.indirect)
        options.merged = 1;
    else if (variant == VARIANT_FEW_ROWS || variant == VARIANT_MANY_ROWS)
        options.merged = gpu_table_rows(kernel->checked, variant == VARIANT_FEW_ROWS ? FEW_ROWS : MANY_ROWS);
    void **handle = &kernel->variants[variant].module;
    pthread_mutex_lock(&module->lock);
    slc_status status = *handle ? SLC_OK : load_emitted(module, options, handle);
    if (!status && !atomic_load_explicit(ready, memory_order_relaxed)) {
        gpu_result result = get_function(module, *handle, kernel->checked->symbol, &kernel->variants[variant].function);
        status = gpu_check(module->device, result, "load a kernel");
        atomic_store_explicit(ready, !status, memory_order_release);
    }
    pthread_mutex_unlock(&module->lock);
    return status;
}

/* ---- Launches ---- */

static size_t max_groups(const gpu_device *device, const operation *launch, int dimension) {
    const gpu_properties *properties = &device->properties;
    size_t by_items = properties->max_items / launch->launch.group[dimension];
    return by_items < (size_t)properties->max_grid[dimension] ? by_items : (size_t)properties->max_grid[dimension];
}

/* Lays all the groups out along x, which has the most room. */
static slc_status fold(gpu_device *device, const operation *from, gpu_launch *launch) {
    gpu_kernel *kernel = gpu_kernel_of(from);
    size_t x = gpu_groups(from, 0), y = gpu_groups(from, 1), z = gpu_groups(from, 2), all;
    if (!gpu_has_variants(kernel) || __builtin_mul_overflow(x, y, &all) || __builtin_mul_overflow(all, z, &all) ||
        all > max_groups(device, from, 0))
        return fail(SLC_LIMIT, "the range of %s has %zu x %zu x %zu groups, and a grid has at most %zu x %zu x %zu",
                    kernel->base.name, x, y, z, max_groups(device, from, 0), max_groups(device, from, 1),
                    max_groups(device, from, 2));
    const gpu_function *folded;
    slc_status status = gpu_kernel_variant(kernel, VARIANT_FOLDED, &folded);
    if (status) return status;
    launch->function = folded->handle;
    launch->grid[0] = (uint32_t)all;
    launch->grid[1] = launch->grid[2] = 1;
    return SLC_OK;
}

/* Programs written for Intel's GPUs, dpctl among them, let work-items with nothing to do read past a local argument
 * that is smaller than their group. A GPU here would fault. A word for each costs no occupancy. */
uint32_t gpu_local_size(const operation *from) {
    const gpu_kernel *kernel = gpu_kernel_of(from);
    const uint32_t *group = from->launch.group;
    size_t asked = from->launch.local_size, least = sizeof(uint64_t) * group[0] * group[1] * group[2];
    bool pads = asked && asked < least && least <= kernel->base.max_local_size && kernel->checked;
    return (uint32_t)(pads ? least : asked);
}

slc_status gpu_describe_launch(gpu_device *device, const operation *from, gpu_trigger trigger, launch_space *space,
                               gpu_launch *launch) {
    const gpu_kernel *kernel = gpu_kernel_of(from);
    const argument *arguments = operation_arguments(from);
    size_t count = from->argument_count;
    if (count > MAX_ARGUMENTS)
        return fail(SLC_LIMIT, "%s has %zu arguments, and the limit is %d", kernel->base.name, count, MAX_ARGUMENTS);
    for (size_t i = 0; i < count; i++) space->arguments[i] = (void *)(from->data + arguments[i].offset);
    space->arguments[count] = &space->range;
    space->range = (lang_device_range){.dimensions = from->launch.dimensions,
                                       .triggers_early = trigger == TRIGGER_EARLY,
                                       .triggers_late = trigger == TRIGGER_LATE};
    launch->function = kernel->function.handle;
    launch->arguments = space->arguments;
    launch->local_size = gpu_local_size(from);
    bool fits = true;
    for (int i = 0; i < 3; i++) {
        size_t groups = gpu_groups(from, i);
        fits &= groups <= (size_t)device->properties.max_grid[i] &&
                groups * from->launch.group[i] <= device->properties.max_items;
        space->range.is_rounded |= groups * from->launch.group[i] != from->launch.size[i];
        launch->grid[i] = (uint32_t)groups;
        launch->group[i] = from->launch.group[i];
        space->range.size[i] = from->launch.size[i];
        space->range.offset[i] = from->launch.offset[i];
    }
    return fits ? SLC_OK : fold(device, from, launch);
}
