/* How many cores this process may use: the least of its affinity and its control groups' quotas. */
#ifndef SLUICE_BASE_CORES_H
#define SLUICE_BASE_CORES_H

#include <stdint.h>

uint32_t core_count(void);

/* The quotas alone, rounded up, or UINT32_MAX. The arguments stand for /proc/self/cgroup and /sys/fs/cgroup. */
uint32_t core_quota(const char *membership, const char *root);

#endif
