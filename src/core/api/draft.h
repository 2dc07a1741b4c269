/* Checks a call's arguments and packs them into a request (objects/request.h). */
#ifndef SLUICE_CORE_API_DRAFT_H
#define SLUICE_CORE_API_DRAFT_H

#include "core/objects/request.h"

enum {
    MAX_ARGUMENTS = 4096,
    MAX_VALUE_BYTES = 16 << 20, /* of one command's values, or a fill's pattern */
    DRAFT_ROOM = 1536
};

/* A request under construction, on the stack unless it is large. Start it with draft_init. */
typedef struct draft {
    request request;
    void *heap;
    bool has_kept_buffers; /* a node keeps them, so the caller may have released their handles */
    bool *mismatches;      /* if given, this is set in place of refusing a launch that another update may mend */
    alignas(16) unsigned char room[DRAFT_ROOM];
} draft;

static inline void draft_init(draft *made) {
    made->heap = NULL;
    made->has_kept_buffers = false;
    made->mismatches = NULL;
}
static inline void draft_free(draft *made) {
    if (made->heap) free(made->heap);
}

/* Gives it a zeroed operation with room for a block and arguments, and room for uses. */
slc_status draft_start(draft *made, command_kind kind, size_t block_size, size_t argument_count, size_t use_count);

/* Adds a use of a range, after checking the buffer, the access and the bounds. */
slc_status draft_use(draft *made, const slc_context *context, const slc_arg *range, size_t slot);
/* Makes it an operation that runs nothing, moves nothing and keeps its place in the order. */
void draft_empty(draft *made);

/* `range` and `args` must outlive the draft. A launch builds its kernel if need be. */
slc_status draft_launch(draft *made, slc_device *device, slc_kernel *kernel, const slc_range *range,
                        const slc_arg *args, size_t count);
slc_status draft_task(draft *made, slc_device *device, command_kind kind, slc_function *function, bool capturable,
                      const slc_arg *args, size_t count);

/* Checks and packs arguments, for both of those. */
slc_status draft_arguments(draft *made, command_kind kind, const slc_context *context, const slc_arg *args,
                           size_t count);

#endif
