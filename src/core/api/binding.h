/* What a language binding needs beyond the public API in order to keep its objects right without the caller's help.
 * Those on buffers refuse, or ignore, a handle that was made before a fork. */
#ifndef SLUICE_CORE_API_BINDING_H
#define SLUICE_CORE_API_BINDING_H

#include "core/objects/interruption.h"
#include "lang/lang.h"

/* ---- Interruption. A binding must let other threads run and heed Ctrl-C wherever the runtime takes long. Waits have
 * forms with a time limit. A map has none, since it takes its place in the order before it waits; nor has the pause of
 * a submit behind a long backlog. ---- */

/* While no other thread uses the context. It then also applies to slc_context_wait, slc_queue_wait, the waits below,
 * and calls that wait for room in memory. A call that is interrupted gives SLC_SKIPPED and submits nothing. */
void context_set_interruption(slc_context *context, const interruption *unless);

/* slc_map, or with a device slc_map_on. If it is interrupted it gives SLC_SKIPPED, and the mapping ends as soon as it
 * would have begun. `unless` may be NULL. */
slc_status mapping_open(slc_device *device, slc_buffer *buffer, slc_access access, size_t offset, size_t size,
                        const interruption *unless, void **pointer);

/* Before the queue's first command. Its submits then set `*is_due` where they would pause, on the calling thread. */
void queue_put_off_pauses(slc_queue *queue, bool *is_due);
/* Makes part of such a pause, mostly 25 ms and never 2 s. Gives true once it is over. */
bool queue_pause_a_while(slc_queue *queue);

/* ---- Kernels ---- */

/* Of a kernel that has been built for the device. NULL unless that was from OpenCL C. */
const lang_kernel *kernel_signature(slc_kernel *kernel, slc_device *device);

/* The same with no build. SLC_UNSUPPORTED if its program has no OpenCL C. */
slc_status kernel_declaration(slc_kernel *kernel, slc_device *device, const lang_kernel **found);

/* ---- Wrapped buffers. A byte is *settled* if no outstanding command writes it. ---- */

/* For a buffer that is not wrapped, while it is mapped on the device, or with NULL on the host: makes that memory its
 * home. Its address there then never changes, and the functions below take it as wrapped. */
void buffer_anchor(slc_buffer *buffer, slc_device *device);

/* Starts to fetch the settled bytes that are out of date in the wrapped memory, and does not block. Sets `is_arriving`
 * if any settled bytes are on their way there. */
slc_status buffer_send_home(slc_buffer *buffer, bool *is_arriving);
/* Blocks until those bytes have arrived. */
slc_status buffer_wait_until_home(slc_buffer *buffer);
/* Marks the devices' copies as stale wherever no command is outstanding, so that the owner may change those bytes. */
void buffer_forget_copies(slc_buffer *buffer);

typedef enum buffer_activity {
    BUFFER_IDLE,
    BUFFER_IN_GRAPH,   /* idle, but a graph or a plan names it */
    BUFFER_BUSY,       /* with commands that wait only for devices */
    BUFFER_BEHIND_HOST /* with commands that wait for a host task or a mapping */
} buffer_activity;

buffer_activity buffer_activity_of(slc_buffer *buffer);
/* Blocks until its commands so far have ended. It reports none of their failures. */
slc_status buffer_wait_until_idle(slc_buffer *buffer);

#endif
