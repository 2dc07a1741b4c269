/* The back end's own kernels, for copies and fills. As kernels they take any shape and alignment,
 * can be patched to any other, and join a chain of dependent launches, none of which the driver's do. */
#ifndef SLUICE_BACKENDS_CUDA_BUILTINS_H
#define SLUICE_BACKENDS_CUDA_BUILTINS_H

#include "backends/cuda/device.h"

enum { PATTERN_LIMIT = 512 /* bytes of a pattern that one launch carries */ };

/* A word of pinned memory that the device writes and the host watches. */
typedef _Atomic uint32_t gpu_flag;

/* What a built-in's gpu_launch points into. The structures are those of gpu_builtins_source. */
typedef struct builtin_space {
    union {
        struct {
            uint64_t to, from, row_units, rows, to_pitch, from_pitch, flag;
            uint32_t flag_value, unit;
        } copy;
        struct {
            unsigned char table[PATTERN_LIMIT]; /* whole patterns, as they lie from `to + head` on */
            uint64_t to, size;
            uint32_t head, period, unit, padding;
        } fill;
    };
    void *argument;
} builtin_space;

extern const char gpu_builtins_source[];

slc_status gpu_builtins_load(gpu_device *device);

/* With a flag it is one group, which stores `value` there once the host can see the bytes and all that
 * came before on its stream. The box may then be empty. */
gpu_launch gpu_builtin_copy(const gpu_device *device, const gpu_box *box, gpu_flag *flag, uint32_t value,
                            builtin_space *space);
/* Sends each word of the box to the host beside a flag of its own, in one store of eight bytes, and so needs no fence.
 * The flags say nothing of other host memory. An empty box has one flag. See gpu_can_tag. */
gpu_launch gpu_builtin_tag(const gpu_device *device, const gpu_box *box, gpu_flag *flags, builtin_space *space);
/* CUDA only: stores the device's clock, in nanoseconds, once the kernel ahead has ended. */
gpu_launch gpu_builtin_stamp(const gpu_device *device, uint64_t *to, builtin_space *space);
/* For patterns up to PATTERN_LIMIT. */
gpu_launch gpu_builtin_fill(const gpu_device *device, void *to, size_t size, const unsigned char *pattern,
                            size_t pattern_size, builtin_space *space);

gpu_result gpu_copy_by_engine(gpu_device *device, void *stream, const gpu_box *box);
/* Copies between memories that the driver knows, by kernel or by engine. `dependent` is for a kernel. */
gpu_result gpu_copy_known(gpu_device *device, void *stream, const gpu_box *box, address_kind to, address_kind from,
                          bool dependent);

#endif
