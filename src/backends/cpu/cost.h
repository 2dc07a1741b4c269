/* What a kernel's launches have been seen to cost, which decides how the pool runs the next one.
 * Costs are nanoseconds on one thread. They are hints: updates race, and may be lost. */
#ifndef SLUICE_BACKENDS_CPU_COST_H
#define SLUICE_BACKENDS_CPU_COST_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define COST_LIGHT 700.0F   /* below it, handing a node to another thread costs more than running it */
#define COST_BRIEF 50000.0F /* below it, waiting for a thread to finish is no slower than waking another */
#define COST_UNKNOWN 1e6F

typedef struct cost_estimate { /* relaxed, and written only when the news matters */
    _Atomic float per_item;    /* zero until first measured */
    _Atomic float doubt;       /* the latest sample if it was far off, else zero */
} cost_estimate;

/* One estimate for each power of two of work-items, since fixed costs and caches make sizes differ. */
typedef struct cost_table {
    cost_estimate by_size[64];
} cost_table;

static inline cost_estimate *cost_for(cost_table *table, size_t items) {
    return &table->by_size[63 - __builtin_clzll(items | 1)];
}

static inline float cost_of(const cost_estimate *estimate, size_t items) {
    float per_item = atomic_load_explicit(&estimate->per_item, memory_order_relaxed);
    return per_item > 0 ? per_item * (float)(ptrdiff_t)items : COST_UNKNOWN;
}

static inline bool cost_is_in_doubt(const cost_estimate *estimate) {
    return atomic_load_explicit(&estimate->doubt, memory_order_relaxed) > 0;
}

void cost_record(cost_estimate *estimate, size_t items, float nanoseconds);

#endif
