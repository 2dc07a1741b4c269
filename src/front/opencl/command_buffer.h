/* cl_khr_command_buffer 0.9.8, and its mutable dispatch 0.9.5. A command buffer records the runtime's graph through a
 * queue of its own, and is finalized into a plan. A sync point is a node's number, from 1.
 *
 * Both extensions are provisional, and Khronos's headers differ from release to release. So their constants and types
 * are stated here under other names, and programs find the functions only by clGetExtensionFunctionAddress. */
#ifndef SLUICE_FRONT_OPENCL_COMMAND_BUFFER_H
#define SLUICE_FRONT_OPENCL_COMMAND_BUFFER_H

#include "front/opencl/kernel.h"

enum { INVALID_SYNC_POINTS = -1139, INVALID_MUTABLE_COMMAND = -1141 };
enum { BUFFER_FLAGS = 0x1293, BUFFER_ASSERTS = 0x12B7, UPDATABLE_FIELDS = 0x12B1, COMMAND_ASSERTS = 0x12B8 };
enum { SIMULTANEOUS_USE = 1, MUTABLE = 2 };
enum { FIELD_OFFSET = 1, FIELD_SIZE = 2, FIELD_GROUP = 4, FIELD_ARGUMENTS = 8, FIELD_EXEC_INFO = 16, EVERY_FIELD = 31 };
enum { NO_MORE_GROUPS = 1 }; /* the one assertion */
/* Queries of a device, and the bits of the first. */
enum {
    BUFFER_CAPABILITIES = 0x12A9,
    BUFFER_SUPPORTED_QUEUE_FLAGS = 0x129A,
    BUFFER_REQUIRED_QUEUE_FLAGS = 0x12AA,
    MUTABLE_CAPABILITIES = 0x12B0
};
enum { CAN_PRINT = 1, CAN_BE_USED_SIMULTANEOUSLY = 4 };

typedef struct mutable_launch mutable_launch;

typedef struct command_buffer {
    object object;
    cl_command_queue queue; /* held */
    property_list properties;

    pthread_mutex_t lock; /* owns the rest */
    slc_queue *recorder;  /* until it is finalized, like the graph */
    slc_graph *graph;
    slc_plan *plan;
    slc_event **nodes;
    size_t node_count, node_room;
    holdings memory; /* that its commands use, or have used */
    holdings kernels;
    mutable_launch *launches; /* that have a handle */
    size_t unset_count;       /* of their arguments */
} command_buffer;

/* The last four parameters of each call that records. */
#define SYNC_PARAMETERS cl_uint sync_count, const cl_uint *sync_list, cl_uint *sync_point, mutable_launch **handle
#define SYNC_ARGUMENTS sync_count, sync_list, sync_point, handle

/* Like command_begin and command_end. The buffer's lock is held between them, if the first gives a `next->queue`. */
cl_int record_begin(command *next, command_buffer *buffer, cl_command_queue queue, cl_command_type type,
                    cl_uint sync_count, const cl_uint *sync_list);
cl_int record_end(const char *call, command *next, command_buffer *buffer, cl_uint *sync_point, cl_int error);

void mutable_launches_free(mutable_launch *first);

extern const named_function command_buffer_functions[], recording_functions[], mutable_functions[];

#endif
