/* Contexts, queues and events. A queue is one of the runtime's, and an event wraps the runtime's own. */
#ifndef SLUICE_FRONT_OPENCL_CONTEXT_H
#define SLUICE_FRONT_OPENCL_CONTEXT_H

#include "front/opencl/device.h"

enum { MOST_SPARE_BLOCKS = 64 };

/* Device memory of a released buffer, which commands of one in-order queue may still be using: see storage.h. */
typedef struct spare_block {
    char *address;
    size_t capacity;
    cl_command_queue queue; /* not held */
} spare_block;

struct _cl_context { /* NOLINT(bugprone-reserved-identifier): Khronos's headers name these structs */
    object object;
    cl_device_id device;
    property_list properties;
    void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *);
    void *notify_data;
    _Atomic(destructor *) destructors;
    atomic_bool has_failed; /* the program may have been told of a command's failure; relaxed */

    /* Owns the rest, and what its queues and memory objects say it does. No callback runs under it. */
    pthread_mutex_t lock;
    size_t open_user_events;
    spare_block spares[MOST_SPARE_BLOCKS]; /* the oldest first */
    size_t spare_count, spare_bytes;
    cl_command_queue lenders; /* that have reused a block since their `settled` was made */
};

struct _cl_command_queue { /* NOLINT(bugprone-reserved-identifier) */
    object object;
    slc_queue *native;
    cl_command_queue_properties flags;
    property_list properties;

    /* The context's lock's. */
    bool is_lender;
    cl_command_queue next_lender;
    slc_event *settled; /* ends after the earlier users of the blocks that it had reused by then; or NULL */
};

struct _cl_event { /* NOLINT(bugprone-reserved-identifier) */
    object object;
    cl_command_queue queue; /* held. NULL for a user event, which holds its context. */
    slc_event *first;       /* of a command that the runtime got in several parts; else NULL */
    slc_event *last;
    cl_command_type type;
    _Atomic cl_int status; /* CL_SUBMITTED until it is known to have ended; that store pairs with every load */
};

static inline bool queue_is_in_order(cl_command_queue queue) {
    return !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}
/* An event that ends once all of the queue's commands so far have. */
static inline slc_status queue_mark(cl_command_queue queue, slc_event **event) {
    return slc_barrier(queue->native, &(slc_submit){.event = event, .flags = SLC_MARKER});
}

/* Checks a call's list of devices, which may be empty. */
cl_int context_check_devices(cl_context context, cl_uint count, const cl_device_id *devices);
/* Translates what a wait or a query gave. */
cl_int context_note_result(cl_context context, slc_status status);

/* For a command that is about to be submitted. It holds the queue. NULL for want of memory. */
cl_event event_create(cl_command_queue queue, cl_command_type type);

#endif
