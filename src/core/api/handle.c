/* The calls that take a handle of any kind. */
#include "core/objects/handle.h"

void slc_retain(void *given) {
    handle *found = given;
    if (found && is_handle(found) && found->kind != HANDLE_DEVICE)
        atomic_fetch_add_explicit(&found->references, 1, memory_order_relaxed);
}

slc_status slc_release(void *given) {
    handle *found = given;
    if (!found || found->kind == HANDLE_DEVICE) return SLC_OK;
    if (!is_handle(found) || found->forks != process_forks) {
        handle_explain(found, HANDLE_RELEASED, "the handle", NULL);
        return answer(__func__, SLC_INVALID);
    }
    /* The last reference stays counted until its release has gone through, since that may be refused. */
    size_t count = atomic_load_explicit(&found->references, memory_order_acquire);
    while (count > 1)
        if (atomic_compare_exchange_weak(&found->references, &count, count - 1)) return SLC_OK;
    return answer(__func__, found->release(found));
}

slc_status slc_check_released(void) { return answer(__func__, registry_check_released()); }
