/* Shrinks a failing kernel by simplifying its choices: a statement is dropped, an expression becomes a plain one.
 * Every variant comes from the grammar, so each is as well defined as the first. */
#include "random_kernels/judge.h"
#include "support/test.h"

enum { TRIED_TOGETHER = 16 };

typedef struct shrinker {
    panel by;
    recipe from;
    verdict *found;
    choice_list simplified;
} shrinker;

/* Judges one variant for each id: with that choice simplified, or with `is_cumulative` those before it too. */
static void try_variants(shrinker *s, const uint64_t *ids, size_t count, bool is_cumulative, verdict *verdicts) {
    test_kernel variants[TRIED_TOGETHER] = {0};
    choice_list tried = s->simplified;
    for (size_t i = 0; i < count; i++) {
        if (!is_cumulative) tried.count = s->simplified.count;
        tried.ids[tried.count++] = ids[i];
        variants[i] = generate_kernel((recipe){s->from.seed, s->from.statements, i + 1, &tried}, NULL);
    }
    judge_kernels(&s->by, variants, count, verdicts);
    for (size_t i = 0; i < count; i++) free(variants[i].source);
}

/* Tries each choice alone, and then keeps as many of the harmless ones as still fail together. */
static bool simplify_some(shrinker *s, uint64_t *ids, size_t count) {
    verdict verdicts[TRIED_TOGETHER];
    size_t harmless = 0;
    try_variants(s, ids, count, false, verdicts);
    for (size_t i = 0; i < count; i++)
        if (verdicts[i].kind == s->found->kind) verdicts[harmless] = verdicts[i], ids[harmless++] = ids[i];
    if (harmless > 1) try_variants(s, ids, harmless, true, verdicts);
    while (harmless && verdicts[harmless - 1].kind != s->found->kind) harmless--;
    for (size_t i = 0; i < harmless; i++) s->simplified.ids[s->simplified.count++] = ids[i];
    if (harmless) memcpy(s->found->detail, verdicts[harmless - 1].detail, sizeof s->found->detail);
    return harmless;
}

static bool contains(const choice_list *list, uint64_t id) {
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id) return true;
    return false;
}

test_kernel shrink_kernel(const panel *by, recipe from, verdict *found, unsigned seconds) {
    shrinker s = {.by = *by, .from = from, .found = found};
    s.by.compilers[0] = by->compilers[found->compiler];
    s.by.compiler_count = 1;
    from.simplified = &s.simplified;
    choice_list tried = {0}, remaining;
    bool has_shrunk = false;
    for (uint64_t deadline = test_now() + seconds * 1000000000ull; test_now() < deadline;) {
        uint64_t ids[TRIED_TOGETHER];
        size_t count = 0;
        if (tried.count + TRIED_TOGETHER > MAX_CHOICES || s.simplified.count + TRIED_TOGETHER > MAX_CHOICES) break;
        free(generate_kernel(from, &remaining).source);
        for (size_t i = 0; i < remaining.count && count < TRIED_TOGETHER; i++)
            if (!contains(&tried, remaining.ids[i])) ids[count++] = tried.ids[tried.count++] = remaining.ids[i];
        if (count) {
            has_shrunk |= simplify_some(&s, ids, count);
        } else if (has_shrunk) { /* what was needed before may no longer be */
            has_shrunk = false;
            tried.count = 0;
        } else {
            break;
        }
    }
    return generate_kernel(from, NULL);
}
