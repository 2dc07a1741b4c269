#include "core/objects/failure.h"

#include "base/table.h"

#include <string.h>

static failure no_memory = {1, 0, SLC_NO_MEMORY, "a command failed, and there was no host memory to say why", false};

failure *failure_create(slc_status status) {
    const char *message = error_message();
    size_t size = strlen(message) + 1;
    failure *made = malloc(sizeof *made + size);
    if (!made) return failure_retain(&no_memory);
    *made = (failure){1, 0, status, memcpy(made + 1, message, size), false};
    return made;
}

void failure_release(failure *shared) {
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1 && shared != &no_memory) free(shared);
}

static void count_report(failure *cause) {
    atomic_store(&cause->is_unreported, false);
    atomic_fetch_add(&cause->reports, 1);
}

slc_status outcome_report(outcome ended) {
    if (!ended.status) return SLC_OK;
    count_report(ended.cause);
    return fail(ended.status, "%s%s", ended.status == SLC_SKIPPED ? "skipped, because " : "", ended.cause->message);
}

/* Drops what has been reported. Failures that only the log refers to can only be reported together with the rest of
 * their queue's, so one for each queue is enough: a program that never waits does not grow. */
static void compact(failure_log *log) {
    index_table queues = {0};
    size_t count = 0;
    for (size_t i = 0; i < log->entries.count; i++) {
        logged_failure each = log->entries.items[i];
        bool is_needed = each.cause->is_unreported;
        uint32_t *seen = is_needed && each.cause->references == 1 ? table_at(&queues, each.queue) : NULL;
        if (seen) is_needed = *seen == TABLE_NEW, *seen = 0;
        if (is_needed)
            log->entries.items[count++] = each;
        else
            failure_release(each.cause);
    }
    log->entries.count = count;
    table_free(&queues);
    (void)vector_reserve(&log->entries, count + 1);
}

void failure_log_add(failure_log *log, failure *cause, uint64_t queue) {
    lock_take(&log->lock);
    if (log->entries.count == log->entries.capacity) compact(log);
    if (log->entries.count < log->entries.capacity && !atomic_exchange(&cause->is_unreported, true))
        vector_put(&log->entries, (logged_failure){failure_retain(cause), queue});
    lock_give(&log->lock);
}

void failure_log_clear_queue(failure_log *log, uint64_t queue) {
    lock_take(&log->lock);
    for (size_t i = 0; i < log->entries.count; i++)
        if (log->entries.items[i].queue == queue) atomic_store(&log->entries.items[i].cause->is_unreported, false);
    compact(log);
    lock_give(&log->lock);
}

slc_status failure_log_report(failure_log *log) {
    outcome first = {0};
    lock_take(&log->lock);
    for (size_t i = 0; i < log->entries.count; i++) {
        failure *cause = log->entries.items[i].cause;
        /* If the cause itself has been reported, the news is that more commands have been skipped for it. */
        outcome each = {cause, cause->reports && cause->status != SLC_DEVICE_FAILED ? SLC_SKIPPED : cause->status};
        if (!cause->is_unreported) continue;
        if (outcome_outranks(each, first)) first = each;
        count_report(cause);
    }
    slc_status status = outcome_report(first);
    compact(log);
    lock_give(&log->lock);
    return status;
}

void failure_log_free(failure_log *unused) {
    for (size_t i = 0; i < unused->entries.count; i++) {
        atomic_store(&unused->entries.items[i].cause->is_unreported, false); /* `no_memory` outlasts the context */
        failure_release(unused->entries.items[i].cause);
    }
    vector_free(&unused->entries);
}
