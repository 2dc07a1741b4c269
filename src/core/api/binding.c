#include "core/api/binding.h"

#include "core/api/program.h"
#include "core/deps/order.h"
#include "core/objects/kernel.h"
#include "core/place/evict.h"
#include "core/place/place.h"
#include "core/sched/wait.h"

static domain *lock_buffer(slc_buffer *buffer) {
    return flush_deferred(lock_domain_of(buffer->handle.context, &buffer->domain));
}

void context_set_interruption(slc_context *context, const interruption *unless) { context->interruption = unless; }

const lang_kernel *kernel_signature(slc_kernel *kernel, slc_device *device) {
    return kernel->named->built[device->index].checked;
}

slc_status kernel_declaration(slc_kernel *kernel, slc_device *device, const lang_kernel **found) {
    const lang_module *module;
    slc_status status = handle_check(kernel, HANDLE_KERNEL, "kernel", NULL);
    if (!status) status = handle_check(device, HANDLE_DEVICE, "device", kernel->handle.context);
    if (!status) status = program_checked(kernel->program, device, &module);
    if (status) return status;
    *found = module_find_kernel(module, kernel->named->name);
    if (*found) return SLC_OK;
    return fail(SLC_INVALID, "the OpenCL C has no kernel %s on this device", kernel->named->name);
}

/* ---- Wrapped buffers ---- */

static slc_status wait_for_all(domain **held, const ref_vector *commands) {
    const interruption *unless = (*held)->context->interruption;
    slc_status status = SLC_OK;
    for (size_t i = 0; !status && i < commands->count; i++) {
        command *each = ref_command(commands->items[i]);
        if (each) status = wait_for_command(held, each, deadline_for(unless), unless);
    }
    return status;
}

/* Of a buffer's settled bytes. */
typedef struct survey {
    uint32_t home;
    region_vector stale; /* those that are not in the wrapped memory */
    ref_vector arriving; /* transfers to it */
} survey;

static bool is_settled(const interval *state) {
    for (size_t i = 0; i < state->arrivals.count; i++) {
        const command *arrival = ref_command(state->arrivals.items[i]);
        if (arrival && arrival->kind != COMMAND_TRANSFER) return false; /* a writable mapping */
    }
    return !ref_is_live(state->writer) && !state->failure;
}

static bool add_to_survey(interval *state, region where, void *data) {
    survey *found = data;
    if (!is_settled(state)) return true;
    for (size_t i = 0; i < state->arrivals.count; i++) {
        const command *arrival = ref_command(state->arrivals.items[i]);
        if (arrival && arrival->memory == found->home && !vector_push(&found->arriving, state->arrivals.items[i]))
            return false;
    }
    return !interval_is_stale(state, found->home) || vector_push(&found->stale, where);
}

/* With `is_arriving` it sends the stale bytes on their way. Without, it waits for those that are. */
static slc_status bring_home(slc_buffer *buffer, bool *is_arriving) {
    slc_status status = handle_check(buffer, HANDLE_BUFFER, "buffer", NULL);
    if (status) return status;
    domain *held = lock_buffer(buffer);
    survey found = {.home = buffer->home};
    if (!intervals_visit(&buffer->intervals, buffer_whole(buffer), false, add_to_survey, &found))
        status = fail_no_memory();
    for (size_t i = 0; is_arriving && !status && i < found.stale.count; i++)
        status = place_fetch(held, buffer, found.stale.items[i], buffer->home, NULL);
    if (!status && is_arriving) *is_arriving = found.stale.count || found.arriving.count;
    if (!status && !is_arriving) status = wait_for_all(&held, &found.arriving);
    dispatch_and_unlock(held);
    vector_free(&found.stale);
    vector_free(&found.arriving);
    return status;
}

slc_status buffer_send_home(slc_buffer *buffer, bool *is_arriving) {
    *is_arriving = false;
    return bring_home(buffer, is_arriving);
}

slc_status buffer_wait_until_home(slc_buffer *buffer) { return bring_home(buffer, NULL); }

void buffer_anchor(slc_buffer *buffer, slc_device *device) {
    if (handle_check(buffer, HANDLE_BUFFER, "buffer", NULL)) return;
    domain *held = lock_buffer(buffer);
    buffer->home = device ? device->memory : HOST_MEMORY;
    if (buffer->home == HOST_MEMORY)
        buffer->may_drop_host_copy = false;
    else
        evict_exempt(device, &buffer->replicas[buffer->home]);
    dispatch_and_unlock(held);
}

static bool forget_if_unused(interval *state, region where, void *home) {
    (void)where;
    uint64_t at_home = UINT64_C(1) << *(uint32_t *)home;
    if (!(state->valid & at_home) || state->valid == at_home || ref_is_live(state->writer)) return true;
    refs_drop_ended(&state->readers);
    refs_drop_ended(&state->arrivals);
    if (!state->readers.count && !state->arrivals.count) state->valid = at_home;
    return true;
}

void buffer_forget_copies(slc_buffer *buffer) {
    if (handle_check(buffer, HANDLE_BUFFER, "buffer", NULL)) return;
    domain *held = lock_buffer(buffer);
    intervals_visit(&buffer->intervals, buffer_whole(buffer), false, forget_if_unused, &buffer->home);
    dispatch_and_unlock(held);
}

buffer_activity buffer_activity_of(slc_buffer *buffer) {
    if (handle_check(buffer, HANDLE_BUFFER, "buffer", NULL)) return BUFFER_IDLE;
    domain *held = lock_buffer(buffer);
    buffer_activity activity = buffer_waits_for_host(held, buffer) ? BUFFER_BEHIND_HOST
                               : buffer->users                     ? BUFFER_BUSY
                               : atomic_load(&buffer->keepers) > 1 ? BUFFER_IN_GRAPH
                                                                   : BUFFER_IDLE;
    dispatch_and_unlock(held);
    return activity;
}

slc_status buffer_wait_until_idle(slc_buffer *buffer) {
    slc_status status = handle_check(buffer, HANDLE_BUFFER, "buffer", NULL);
    if (status) return status;
    domain *held = lock_buffer(buffer);
    ref_vector users = {0};
    status = buffer_list_users(held, buffer, &users) ? wait_for_all(&held, &users) : fail_no_memory();
    dispatch_and_unlock(held);
    vector_free(&users);
    return status;
}
