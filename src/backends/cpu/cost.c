#include "backends/cpu/cost.h"

static float least(float a, float b) { return a < b ? a : b; }
static float most(float a, float b) { return a > b ? a : b; }

/* One slow sample may be a page fault or a lost time slice, so a steep rise takes two in a row. A fall
 * takes several, since a heavy node taken for light does more harm than the reverse. */
void cost_record(cost_estimate *estimate, size_t items, float nanoseconds) {
    float sample = most(nanoseconds, 1) / (float)items;
    float old = atomic_load_explicit(&estimate->per_item, memory_order_relaxed);
    float old_doubt = atomic_load_explicit(&estimate->doubt, memory_order_relaxed);
    float light = COST_LIGHT / (float)items, next = old, doubt = 0;
    if (old == 0) {
        next = most(sample, 16 * light);
        doubt = sample;
    } else if (most(sample, old) < light / 2) {
        /* Nothing depends on how light it is. */
    } else if (sample > 2 * old) {
        if (old_doubt > 2 * old) next = least(sample, old_doubt);
        doubt = sample;
    } else if (sample < old / 2) {
        next = most(sample, old / 4);
        doubt = sample;
    } else if (sample > old * 1.125F || sample < old * 0.875F) {
        next = (3 * old + sample) / 4;
    }
    if (next != old) atomic_store_explicit(&estimate->per_item, next, memory_order_relaxed);
    if (doubt != old_doubt) atomic_store_explicit(&estimate->doubt, doubt, memory_order_relaxed);
}
