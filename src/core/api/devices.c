/* Finds the devices that a selector names, numbers them and their memories, and answers the calls on them. */
#include "base/float_mode.h"
#include "core/api/context.h"
#include "core/api/selector.h"
#include "core/replay/cut.h"

#include <string.h>

typedef struct found_devices {
    backend_device *items[BACKEND_MAX_DEVICES];
    size_t count;
} found_devices;

/* A back end that fails is a problem to note, and stops nothing, unless memory ran out. */
static slc_status discover(slc_context *context, size_t index, const selector *wanted, const backend_options *options,
                           found_devices *found) {
    const backend *table = backends[index].table;
    backend_device *devices[BACKEND_MAX_DEVICES];
    size_t count = 0, before = found->count;
    const char *problem = "the selector leaves it out";
    if (!table) {
        problem = backends[index].absence;
    } else if (selector_wants(wanted, index)) {
        float_mode callers_mode; /* the threads that a driver starts would inherit it */
        float_mode_enter(&callers_mode);
        slc_status status = table->discover(options, devices, &count);
        float_mode_leave(&callers_mode);
        if (status == SLC_NO_MEMORY) return status;
        if (status) count = 0;
        problem = status ? error_message() : "the selector leaves out its devices";
    }
    for (size_t i = 0; i < count; i++) {
        if (!devices[i]->table) devices[i]->table = table;
        if (selector_accepts(wanted, index, devices[i]) && found->count < BACKEND_MAX_DEVICES)
            found->items[found->count++] = devices[i];
        else
            table->close(devices[i]);
    }
    if (found->count > before) return SLC_OK;
    context->problems[index] = strdup(problem);
    return context->problems[index] ? SLC_OK : fail_no_memory();
}

static slc_status refuse_for_none(const slc_context *context, const char *source, const selector *wanted) {
    text message = {0};
    text_format(&message, "no device matches \"%s\"", source ? source : "*:*");
    for (size_t i = 0; i < BACKEND_COUNT; i++)
        if (selector_wants(wanted, i)) text_format(&message, "; %s: %s", backends[i].name, context->problems[i]);
    error_set("%s", message.failed ? "no device matches the selector" : text_string(&message));
    text_free(&message);
    return SLC_NO_DEVICE;
}

static void add_device(slc_context *context, backend_device *native) {
    slc_device *device = &context->devices[context->device_count];
    handle_open(&device->handle, HANDLE_DEVICE, context, NULL);
    device->native = native;
    device->table = native->table;
    device->index = (uint32_t)context->device_count++;
    device->memory = native->sharing == MEMORY_HOST ? HOST_MEMORY : (uint32_t)context->memory_count++;
    list_init(&device->residents);
    list_init(&device->pinned);
    native->handle = device;
    lang_list_macros(native->features, native->feature_macros);
    native->info.features = native->feature_macros;
    pthread_mutex_init(&native->task_lock, NULL);

    if (device->memory != HOST_MEMORY) context->owners[device->memory] = device;
    if (device->memory != HOST_MEMORY) context->accounts[device->memory].is_gpu = native->info.is_gpu;
    /* An integrated GPU comes first, so that it gets to allocate the host memory that it can then use in place. */
    if (!context->owners[HOST_MEMORY] && (native->sharing == MEMORY_HOST || native->sharing == MEMORY_ALIAS_OWNED))
        context->owners[HOST_MEMORY] = device;
}

static int rank(const backend_device *device) { return device->info.is_gpu ? 0 : device->table->pool ? 1 : 2; }

slc_status devices_open(slc_context *context, const char *source, const backend_options *options) {
    const char *origin = source ? "options.devices" : "ONEAPI_DEVICE_SELECTOR";
    if (!source) source = getenv(origin);
    selector wanted;
    slc_status status = selector_parse(source, &wanted);
    if (status) return fail_in(origin, status);

    context->devices = calloc(BACKEND_MAX_DEVICES, sizeof *context->devices);
    if (!context->devices) return fail_no_memory();
    found_devices found = {0};
    for (size_t i = 0; !status && i < BACKEND_COUNT; i++) status = discover(context, i, &wanted, options, &found);

    context->memory_count = 1;
    for (int place = 0; place < 3; place++)
        for (size_t i = 0; i < found.count; i++)
            if (rank(found.items[i]) == place) add_device(context, found.items[i]);
    for (slc_device *each = context->devices; !status && each < context->devices + context->device_count; each++) {
        status = batch_size_read(each->table, &each->batch_size);
        if (!status) status = fuser_open(each->native, &context->fusion);
    }
    return status || found.count ? status : refuse_for_none(context, source, &wanted);
}

void devices_close(slc_context *context) {
    for (size_t i = 0; i < context->device_count; i++) {
        slc_device *device = &context->devices[i];
        pthread_mutex_destroy(&device->native->task_lock);
        fuser_close(device->native);
        device->table->close(device->native);
        failure_release(device->lost);
    }
    for (size_t i = 0; i < BACKEND_COUNT; i++) free(context->problems[i]);
}

size_t slc_device_count(slc_context *context) {
    return answer(__func__, handle_check(context, HANDLE_CONTEXT, "context", NULL)) ? 0 : context->device_count;
}

slc_device *slc_device_at(slc_context *context, size_t index) {
    if (answer(__func__, handle_check(context, HANDLE_CONTEXT, "context", NULL))) return NULL;
    return index < context->device_count ? &context->devices[index] : NULL;
}

const slc_device_info *slc_device_describe(slc_device *device) {
    return answer(__func__, handle_check(device, HANDLE_DEVICE, "device", NULL)) ? NULL : &device->native->info;
}

static size_t left_of(size_t whole, size_t held) { return whole > held ? whole - held : 0; }

slc_status slc_device_free_memory(slc_device *device, size_t *bytes) {
    if (!bytes) return answer(__func__, fail(SLC_INVALID, "bytes is NULL"));
    *bytes = 0;
    slc_status status = handle_check(device, HANDLE_DEVICE, "device", NULL);
    if (status) return answer(__func__, status);
    const slc_context *context = device->handle.context;
    size_t unused = left_of(device->native->info.memory, account_total(&context->accounts[device->memory]));
    if (device->table->unused_memory) status = device->table->unused_memory(device->native, &unused);
    size_t allowed = device->memory == HOST_MEMORY
                         ? SIZE_MAX
                         : left_of(context->memory_limit, atomic_load_explicit(&device->held, memory_order_relaxed));
    if (!status) *bytes = unused < allowed ? unused : allowed;
    return answer(__func__, status);
}

const char *slc_backend_problem(slc_context *context, const char *name) {
    if (answer(__func__, handle_check(context, HANDLE_CONTEXT, "context", NULL))) return slc_last_error();
    for (size_t i = 0; name && i < BACKEND_COUNT; i++)
        if (!strcmp(name, backends[i].name)) return context->problems[i];
    return "there is no such back end";
}

uint64_t slc_device_counter(slc_device *device, slc_counter counter) {
    if (answer(__func__, handle_check(device, HANDLE_DEVICE, "device", NULL)) || (unsigned)counter >= COUNTER_COUNT)
        return 0;
    uint64_t total = atomic_load_explicit(&device->native->counters[counter], memory_order_relaxed);
    for (size_t i = 0; counter == SLC_COMMANDS && i < DOMAIN_COUNT; i++)
        total +=
            atomic_load_explicit(&device->handle.context->domains[i].accepted[device->index], memory_order_relaxed);
    return total;
}
