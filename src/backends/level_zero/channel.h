/* One queue of the driver's: the lists gathered for its next submission, and those in flight.
 * Lists and fences are recycled once a fence shows that they have ended.
 *
 * The thread that fills the lane calls all of these but channel_poll. */
#ifndef SLUICE_BACKENDS_LEVEL_ZERO_CHANNEL_H
#define SLUICE_BACKENDS_LEVEL_ZERO_CHANNEL_H

#include "backends/level_zero/list.h"

typedef struct channel {
    zero_device *device;
    struct channel *next; /* of the device's channels */
    engine_kind engine;
    /* The lane's: submissions numbered up to this have done their work, though their fences may lag. */
    const _Atomic uint64_t *ended;
    ze_command_queue_handle_t queue; /* NULL until it is opened */
    gated_queue gated;
    zero_event *pair[2]; /* where lists are not in order by themselves */
    struct submission *gathering;
    zero_list *open;                   /* the last of its lists, if that still takes commands */
    ze_command_list_handle_t *handles; /* of its lists */
    uint32_t handle_count, handle_capacity;

    pthread_mutex_t lock; /* for the rest; taken before the event pool's */
    struct submission *oldest, *newest, *spare_submissions;
    zero_list *spare_lists;
    uint32_t spare_list_count;
} channel;

slc_status channel_open(channel *made, zero_device *device, engine_kind engine, uint32_t index,
                        const _Atomic uint64_t *ended);
/* Waits for what is in flight. */
void channel_close(channel *closing);

/* Waits for all that the device's channels have in flight. */
void channels_drain(zero_device *device);

/* The list that takes the next command. */
slc_status channel_list(channel *of, zero_list **list);
/* Adds a closed list that is not in flight, and keeps a reference until it has ended. */
slc_status channel_add(channel *to, zero_list *prepared);
/* Submits all that was gathered. Numbers rise. Sets `prints` if a kernel in it may. */
slc_status channel_submit(channel *from, uint64_t number, bool *prints);

/* One question to the driver, about that submission's fence. */
slc_status channel_poll(channel *of, uint64_t number, bool *ended);
/* Recycles what the lane has seen end in another way, with one question at most. */
void channel_reclaim(channel *of);

#endif
