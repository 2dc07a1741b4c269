/* The programs of tests/kernels. */
#include "differential/compare.h"
#include "kernels/programs.h"

#include <math.h>

static const char *program_differs(const void *part, const outcome *ours, const outcome *theirs) {
    const program *chosen = part;
    size_t size = chosen->work->sizes[chosen->output], count = chosen->real_size ? size / chosen->real_size : 0;
    const unsigned char *found_bytes = ours->bytes, *expected_bytes = theirs->bytes;
    for (size_t i = 0; !count && i < size; i++)
        if (found_bytes[i] != expected_bytes[i])
            return test_format("byte %zu is %u, not %u", i, found_bytes[i], expected_bytes[i]);
    double largest = 0;
    for (size_t i = 0; i < count; i++) largest = fmax(largest, fabs(program_real(chosen, theirs->bytes, i)));
    for (size_t i = 0; i < count; i++) {
        double found = program_real(chosen, ours->bytes, i), expected = program_real(chosen, theirs->bytes, i);
        if (!(fabs(found - expected) <= chosen->tolerance * largest))
            return test_format("element %zu is %.17g, not %.17g", i, found, expected);
    }
    return NULL;
}

static void compare_program(const char *name) {
    program chosen = program_create(name, SCALE_FOR_TESTS);
    compare_part(compare_job(chosen.work, chosen.output), program_differs, &chosen);
    require_no_differences();
}

#define PROGRAM_TEST(name)                                                                                             \
    DEVICE_TEST(name##_agrees) { compare_program(#name); }
FOR_EACH_PROGRAM(PROGRAM_TEST)
