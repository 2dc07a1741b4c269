#include "core/objects/failure.h"

#include <stdlib.h>
#include <string.h>

static failure no_memory = {1, 0, SLC_NO_MEMORY, "a command failed, and there was no host memory to say why"};

failure *failure_create(slc_status status) {
    const char *message = error_message();
    size_t size = strlen(message) + 1;
    failure *made = malloc(sizeof *made + size);
    if (!made) return failure_retain(&no_memory);
    *made = (failure){1, 0, status, memcpy(made + 1, message, size)};
    return made;
}

void failure_release(failure *shared) {
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1 && shared != &no_memory) free(shared);
}

slc_status outcome_report(outcome ended) {
    if (!ended.status) return SLC_OK;
    atomic_fetch_add(&ended.cause->reports, 1);
    return fail(ended.status, "%s%s", ended.status == SLC_SKIPPED ? "skipped, because " : "", ended.cause->message);
}
