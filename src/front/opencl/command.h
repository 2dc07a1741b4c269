/* The start and the end of every clEnqueue* call: its queue, its wait list, its event and its blocking.
 *
 *     command next;
 *     cl_int error = command_begin(&next, queue, CL_COMMAND_COPY_BUFFER, CL_FALSE, WAIT_ARGUMENTS);
 *     if (!error) error = translate(slc_copy(next.target, to, from, size, command_options(&next)));
 *     return command_end(__func__, &next, error);
 *
 * A command may be any number of the runtime's, its *parts*, which run one after another. */
#ifndef SLUICE_FRONT_OPENCL_COMMAND_H
#define SLUICE_FRONT_OPENCL_COMMAND_H

#include "front/opencl/context.h"

#define WAIT_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define WAIT_ARGUMENTS wait_count, wait_list, event

typedef struct command {
    cl_command_queue queue;
    cl_context context;
    slc_queue *target; /* takes the parts */
    holdings *memory;  /* if it is being recorded, takes the memory objects that it uses */
    cl_command_type type;
    bool is_in_order, blocks, has_parts;
    cl_event event, *event_out;
    slc_submit options;
    slc_event *first, *previous, *last; /* of its parts, as far as they are needed */
    slc_event **long_list;
    slc_event *short_list[8];
} command;

/* Whatever it returns, call command_end. */
cl_int command_begin(command *next, cl_command_queue queue, cl_command_type type, cl_bool blocks, WAIT_PARAMETERS);
/* Room for so many events for its first part to follow, which the caller fills and counts. NULL for want of memory. */
slc_event **command_make_list(command *next, size_t count);
/* For the next part. */
const slc_submit *command_options(command *next);
/* Gives it a part that does nothing, if it has none and something could tell. Then it waits, or gives the event. */
cl_int command_end(const char *call, command *next, cl_int error);

/* ---- Parts that several kinds of command have ---- */

/* One end of a copy of rows and slices. */
typedef struct box {
    char *start;
    size_t row_pitch, slice_pitch;
} box;

/* `extent` is the bytes of a row, the rows of a slice and the slices. A box copied onto itself is left alone. */
cl_int submit_box_copy(command *next, box to, box from, const size_t extent[3]);
cl_int submit_nothing(command *next);
cl_int submit_copy(command *next, void *to, const void *from, size_t size);
/* Checks the pattern as OpenCL does. */
cl_int submit_fill(command *next, void *to, size_t size, const void *pattern, size_t pattern_size);
/* A marker or a barrier, by the command's type. */
cl_int submit_barrier(command *next, bool has_wait_list);

#endif
