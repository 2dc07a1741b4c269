#include "base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Gives what follows `start` on the first line that begins so, or "". */
static const char *read_line(const char *folder, const char *name, const char *start, char line[PATH_MAX]) {
    FILE *file = snprintf(line, PATH_MAX, "%s%s", folder, name) < PATH_MAX ? fopen(line, "re") : NULL;
    bool is_found = false;
    while (file && !is_found && fgets(line, PATH_MAX, file)) is_found = strncmp(line, start, strlen(start)) == 0;
    if (file) fclose(file);
    if (!is_found) return "";
    line[strcspn(line, "\n")] = '\0';
    return line + strlen(start);
}

/* No quota reads as "max" or -1. */
static uint32_t at_most(uint32_t cores, long quota, long period) {
    if (quota <= 0 || period <= 0) return cores;
    unsigned long allowed = (unsigned long)((quota - 1) / period + 1);
    return allowed < cores ? (uint32_t)allowed : cores;
}

uint32_t core_quota(const char *membership, const char *root) {
    char line[PATH_MAX], folder[PATH_MAX];
    /* Version 1, as a container sees it. */
    long quota = strtol(read_line(root, "/cpu/cpu.cfs_quota_us", "", line), NULL, 10);
    long period = quota > 0 ? strtol(read_line(root, "/cpu/cpu.cfs_period_us", "", line), NULL, 10) : 0;
    uint32_t cores = at_most(UINT32_MAX, quota, period);

    /* Version 2: a service or a batch job is bound by every group above its own. */
    snprintf(folder, sizeof folder, "%s%s/", root, read_line(membership, "", "0::", line));
    for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
        *slash = '\0';
        char *rest;
        quota = strtol(read_line(folder, "/cpu.max", "", line), &rest, 10);
        cores = at_most(cores, quota, strtol(rest, NULL, 10));
    }
    return cores;
}

uint32_t core_count(void) {
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    return at_most(core_quota("/proc/self/cgroup", "/sys/fs/cgroup"), count > 0 ? count : 1, 1);
}
