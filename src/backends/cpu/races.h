/* Finds data races in a checked launch: two work-items' accesses to one byte, of which one changes it, with no barrier
 * between. It reports none that atomics may have ordered, and so can miss some in kernels that use those. */
#ifndef SLUICE_BACKENDS_CPU_RACES_H
#define SLUICE_BACKENDS_CPU_RACES_H

#include "lang/lang.h"

typedef struct race {
    lang_cpu_site site, other; /* the later access, and the earlier */
    const char *other_did;     /* "read" or "wrote" */
    bool writes, is_local, is_in_one_group;
} race;

typedef struct race_finder { /* zero, but for the first two fields */
    const lang_cpu_range *range;
    bool has_groups;
    struct shadow_page *pages; /* a hash table */
    size_t count, capacity;
    uint64_t clock, began[LANG_STEPS]; /* when the latest of each did */
    struct {
        uint64_t item, time;
    } last_atomic;
    race found;
    /* A write that races if it has changed these bytes. */
    const void *suspect_address;
    size_t suspect_size;
    unsigned char before[128];
} race_finder;

typedef enum race_verdict { RACE_NONE, RACE_FOUND, RACE_NO_MEMORY } race_verdict;

void races_step(race_finder *self, lang_cpu_step step);
/* Before the access is made. `use` is as for lang_cpu_checker. */
race_verdict races_access(race_finder *self, const lang_cpu_site *site, const void *address, size_t size, int use);
/* Whether the latest access, which has been made by now, was a race after all. Call it before each next one. */
bool races_settle(race_finder *self);
void races_free(race_finder *self);

#endif
