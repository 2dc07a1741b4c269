/* What the core keeps for each thread that calls it. */
#ifndef SLUICE_CORE_OBJECTS_THREAD_H
#define SLUICE_CORE_OBJECTS_THREAD_H

#include <stddef.h>
#include <stdint.h>

enum { DOMAIN_COUNT = 16 };

typedef struct thread_state {
    uint64_t id;  /* never reused */
    size_t owned; /* at least its mappings and running host tasks: with none, no wait of its can deadlock */
} thread_state;

thread_state *this_thread(void);

/* The index of the domain to which the calling thread brings new queues and buffers. A thread is given the index that
 * the fewest living threads have, so two threads share one only while more than DOMAIN_COUNT are alive. */
size_t thread_domain_index(void);

#endif
