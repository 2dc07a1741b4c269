#include "driver/summary.h"

#include "common/model.h"

#include <math.h>
#include <stdio.h>

static bool in_set(const result *r, const char *set, bool gpu) {
    return r->load->gpu == gpu && any_matches(r->load->sets, set);
}

/* Task Bench's METG(50%): the least time that a worker spends on a task, overhead included, while the whole does half
 * of the most useful work a second that any entry reached. The sweep's grains rise; between two it is interpolated. */
static void find_metg(const result *results, size_t count, const entry *who, double peak, unsigned workers,
                      figure *into) {
    double before = 0, efficiency_before = 0;
    const char *bound = "never reached, so over ";
    for (const result *r = results; r < results + count; r++) {
        const entry *e = in_set(r, "metg", into->gpu) ? result_find(r, who->name) : NULL;
        if (!e) continue;
        double length = e->median * workers * 1e6, efficiency = (double)r->load->grain / e->median / peak;
        into->verdict.value = length;
        if (efficiency >= 0.5) {
            bound = before > 0 ? "" : "at most ";
            if (before > 0)
                into->verdict.value =
                    before + (length - before) * (0.5 - efficiency_before) / (efficiency - efficiency_before);
            break;
        }
        before = length, efficiency_before = efficiency;
    }
    snprintf(into->verdict.text, sizeof into->verdict.text, "%s, %sus", who->name, bound);
}

static size_t add_metg(const result *results, size_t count, bool gpu, unsigned cores, figure *figures) {
    const result *last = NULL;
    double peak = 0;
    size_t points = 0, added = 0;
    for (const result *r = results; r < results + count; r++) {
        if (!in_set(r, "metg", gpu)) continue;
        last = r, points++;
        for (const entry *e = r->entries; e < r->entries + r->entry_count; e++)
            if (e->last.outcome == OUTCOME_OK) peak = fmax(peak, (double)r->load->grain / e->median);
    }
    for (size_t i = 0; points > 2 && i < last->entry_count; i++) {
        if (last->entries[i].last.outcome != OUTCOME_OK) continue;
        figures[added] = (figure){.name = "metg", .gpu = gpu};
        find_metg(results, count, &last->entries[i], peak, gpu || cores > STENCIL_WIDTH ? STENCIL_WIDTH : cores,
                  &figures[added++]);
    }
    return added;
}

/* sluice's time over a driver's, as a geometric mean of the realistic kernels that both ran. */
static size_t add_mean(const result *results, size_t count, bool gpu, const char *driver, double limit, figure *into) {
    double logarithms = 0;
    unsigned terms = 0;
    for (const result *r = results; r < results + count; r++) {
        const entry *ours = result_find(r, "sluice"), *theirs = result_find(r, driver);
        if (in_set(r, "realistic", gpu) && ours && theirs) logarithms += log(ours->median / theirs->median), terms++;
    }
    if (terms < 2) return 0;
    double mean = exp(logarithms / terms);
    *into = (figure){"kernels", gpu, {.value = mean, .limit = limit, .met = mean <= limit}};
    snprintf(into->verdict.text, sizeof into->verdict.text, "sluice / %s, geometric mean of %u", driver, terms);
    return 1;
}

size_t summarize(const result *results, size_t count, unsigned cores, figure figures[MAX_FIGURES]) {
    size_t added = add_metg(results, count, false, cores, figures);
    added += add_metg(results, count, true, cores, figures + added);
    added += add_mean(results, count, false, "pocl", 1 / 1.5, figures + added);
    added += add_mean(results, count, false, "intel", 1, figures + added);
    return added + add_mean(results, count, true, "nvidia", 1.05, figures + added);
}
