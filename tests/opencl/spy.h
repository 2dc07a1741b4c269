/* A layer for the ICD loader (OPENCL_LAYERS) that counts what the driver is really asked to do. With SPY_DISGUISE it
 * also makes the driver look like one that is not at hand:
 *
 *     discrete   has memory of its own, and only coarse-grained SVM; and wants the whole pitch of a rectangle's last
 *                row inside the buffer, as NVIDIA's does
 *     shadow     shares host memory, but works on copies of it, which only maps and writes bring up to date
 *     serial     is safe to call from several threads, as OpenCL requires and Oclgrind is not
 *     broken     fails to list the devices of the first platform that is asked
 */
#ifndef SLUICE_TESTS_OPENCL_SPY_H
#define SLUICE_TESTS_OPENCL_SPY_H

#include <stdatomic.h>
#include <stddef.h>

typedef struct spy_counts {
    atomic_size_t read_maps, other_maps, unmaps, mapped_bytes;
    atomic_size_t read_bytes, written_bytes, aliased_bytes, declared_pointers;
    atomic_size_t rows, rectangles; /* reads, writes and copies of each shape */
    atomic_size_t launches, arguments, command_buffer_launches;
    atomic_size_t markers, other_events, blocking_calls, profiling_queues;
    atomic_size_t source_programs, binary_programs;
} spy_counts;

typedef struct spy_state {
    spy_counts counts;
    atomic_long live_objects; /* contexts, queues, memory, programs, kernels and events */
} spy_state;

#define SPY_SYMBOL "spy"

#endif
