#include "backends/cpu/prefetch.h"

#include "backends/fusion/tuning.h"
#include "base/arguments.h"
#include "lang/access.h"

#include <stdlib.h>

typedef struct survey {
    const operation *chain;
    sweep *sweeps;
    uint32_t count;
    size_t bytes; /* of all in a tile */
} survey;

static bool is_redirected(const operation *chain, uint32_t launch, uint32_t offset) {
    for (uint32_t i = 0; i < chain->chain.redirection_count; i++)
        if (chain->chain.redirections[i].launch == launch && chain->chain.redirections[i].offset == offset) return true;
    return false;
}

/* Its size is zero unless most work-items make the touch, and it moves forward by little enough with each. */
static sweep sweep_of(const operation *chain, const lang_touch *touch, uint64_t address) {
    sweep made = {address + (uint64_t)touch->start, .size = (size_t)touch->width};
    if (!touch->is_regular || touch->period || !touch->step[0] || made.size > FUSION_MOST_TILE_BYTES) return (sweep){0};
    for (size_t d = 0; d < 3; d++) {
        size_t size = chain->chain.launches[0]->launch.size[d], further = chain->chain.tile[d] - 1;
        made.step[d] = (size_t)touch->step[d];
        if (touch->high[d] - touch->low[d] < (int64_t)(size - 1) / 2) return (sweep){0};
        if (further && made.step[d] > FUSION_MOST_TILE_BYTES / further) return (sweep){0};
        made.size += further * made.step[d];
    }
    made.share = round_up((made.size - 1) / chain->chain.count + 1, SWEEP_LINE);
    return made;
}

/* As a stencil's neighbours are, or another launch's use of the same array. */
static bool is_covered(const survey *so_far, const sweep *next) {
    for (const sweep *each = so_far->sweeps; each < so_far->sweeps + so_far->count; each++)
        if (next->start - each->start + each->size < 2 * each->size &&
            !memcmp(next->step, each->step, sizeof next->step))
            return true;
    return false;
}

/* Gives false if there are too many sweeps, or no memory. */
static bool survey_launch(survey *so_far, uint32_t index) {
    const operation *launch = so_far->chain->chain.launches[index];
    const lang_kernel *kernel = launch->launch.kernel->checked;
    if (!kernel->summary->access_count) return true;
    lang_touch *touches = malloc(kernel->summary->access_count * sizeof *touches);
    lang_affine *values = malloc((kernel->summary->term_count + 1) * sizeof *values);
    lang_launch bound = {kernel,
                         launch->data,
                         launch->launch.dimensions,
                         launch->launch.size,
                         launch->launch.offset,
                         launch->launch.group};
    bool fits = touches && values;
    for (size_t i = 0, count = fits ? lang_footprint(&bound, values, touches) : 0; fits && i < count; i++) {
        uint32_t offset = operation_arguments(launch)[touches[i].parameter].offset;
        uint64_t address;
        memcpy(&address, launch->data + offset, sizeof address);
        sweep next = sweep_of(so_far->chain, &touches[i], address);
        if (!next.size || is_redirected(so_far->chain, index, offset) || is_covered(so_far, &next)) continue;
        so_far->bytes += next.size;
        fits = so_far->count < FUSION_MOST_SWEEPS;
        if (fits) so_far->sweeps[so_far->count++] = next;
    }
    free(touches);
    free(values);
    return fits;
}

void prefetch_plan(operation *chain, sweep *room) {
    survey found = {chain, .sweeps = room};
    for (uint32_t i = 0; i < chain->chain.count; i++)
        if (!survey_launch(&found, i) || found.bytes > (size_t)FUSION_BURST_BYTES * chain->chain.count) return;
    chain->chain.sweeps = room;
    chain->chain.sweep_count = found.count;
}
