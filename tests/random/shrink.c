/* Shrinks a failing program by leaving out ever shorter stretches of it. */
#include "program.h"

/* A fault may need an unlucky timing, so one pass does not show that it has gone. */
#define ATTEMPTS 2

static bool still_fails(const program *smaller, verdict *found) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        verdict result = run_program(smaller);
        if (!*result.problem) continue;
        *found = result;
        return true;
    }
    return false;
}

static bool try_leaving_out(program *failing, script *from, size_t first, size_t count, verdict *found) {
    script whole = *from;
    if (count > whole.count - first) count = whole.count - first;
    *from = (script){malloc(whole.count * sizeof(action)), whole.count - count};
    CHECK(from->actions);
    memcpy(from->actions, whole.actions, first * sizeof(action));
    memcpy(from->actions + first, whole.actions + first + count, (from->count - first) * sizeof(action));
    bool fails = still_fails(failing, found);
    free(fails ? whole.actions : from->actions);
    if (!fails) *from = whole;
    return fails;
}

void shrink_program(program *failing, verdict *found, unsigned seconds) {
    uint64_t deadline = test_now() + seconds * SECOND;
    for (bool shrank = true; shrank;) {
        shrank = false;
        for (script *one = failing->scripts; one < failing->scripts + failing->threads; one++)
            for (size_t stretch = one->count; stretch > 0; stretch /= 2)
                for (size_t first = 0; first < one->count && test_now() < deadline;) {
                    if (try_leaving_out(failing, one, first, stretch, found))
                        shrank = true;
                    else
                        first += stretch;
                }
    }
}
