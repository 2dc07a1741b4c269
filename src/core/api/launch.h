/* What both ways of a launch share: its range, its shape, and its kernel's signature in brief. */
#ifndef SLUICE_CORE_API_LAUNCH_H
#define SLUICE_CORE_API_LAUNCH_H

#include "base/mix.h"
#include "core/api/program.h"

/* A *rule* says which plain arguments suit a parameter. Its high bits are the logarithm of a pointer's alignment. */
enum { TAKES_4_BYTES = 1, TAKES_8_BYTES = 2, TAKES_ADDRESS = 4, TAKES_READ_BUFFER = 8, RULE_ALIGNMENT_SHIFT = 4 };

static inline bool rule_takes_pointer(unsigned rule, const void *pointer) {
    return rule & TAKES_ADDRESS && !((uintptr_t)pointer & ((1U << (rule >> RULE_ALIGNMENT_SHIFT)) - 1));
}

/* For a kernel that has just been built. */
void launch_derive_rules(built_kernel *built);

slc_status launch_take_any_range(operation *launch, const slc_device *device, const built_kernel *built,
                                 const slc_range *range, bool *is_empty);

/* Checks the range and picks a group, for a zeroed launch that names its kernel. */
static inline slc_status launch_take_range(operation *launch, const slc_device *device, const built_kernel *built,
                                           const slc_range *range, bool *is_empty) {
    if (range->dimensions != 1 || range->group[0] | range->offset[0] | range->reserved[0] | range->reserved[1] ||
        !range->size[0] || !built->takes_any_line || (range->size[0] > 1 && device_has_lanes(device)))
        return launch_take_any_range(launch, device, built, range, is_empty);
    launch->launch.dimensions = launch->launch.group[0] = launch->launch.group[1] = launch->launch.group[2] = 1;
    launch->launch.size[0] = range->size[0];
    launch->launch.size[1] = launch->launch.size[2] = 1;
    *is_empty = false;
    return SLC_OK;
}

static inline uint64_t launch_shape(const operation *launch) {
    const uint32_t *group = launch->launch.group;
    return mix(launch->launch.kernel->id,
               group[0] + (group[1] << 12) + ((uint64_t)group[2] << 24) + ((uint64_t)launch->launch.local_size << 36));
}

/* For messages: "a buffer", or the function of sluice.h that makes such an argument. */
const char *argument_maker(const slc_arg *arg);

#endif
