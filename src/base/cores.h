/* How many cores this process may use: the least of its affinity and its control groups' quotas. */
#ifndef SLUICE_BASE_CORES_H
#define SLUICE_BASE_CORES_H

#include <stdint.h>

uint32_t core_count(void);

/* The smallest quota, rounded up to whole cores, or UINT32_MAX if there is none. The arguments are /proc/self/cgroup
 * and /sys/fs/cgroup, except in tests. */
uint32_t core_quota(const char *membership, const char *root);

#endif
