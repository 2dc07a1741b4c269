/* convert_* between all types with each saturation and rounding, casts, and halves in memory. */
#include "differential/probe.h"

#include <math.h>

static const char *const ROUNDINGS[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};

/* Without saturation, a real number out of range has no defined result. This holds for every rounding. */
static bool in_range(const lane *in) {
    long double past = ldexpl(1, 8 * (int)scalar_size(in->result) - scalar_is_signed(in->result));
    if (in->type < HALF || in->result >= HALF) return true;
    return ceill(in->a) < past && floorl(in->a) >= (scalar_is_signed(in->result) ? -past : 0);
}

/* A NaN saturates to zero. Intel's driver, the only reference for half, gives the largest uint. */
static bool has_reference(const lane *in) { return in->type != HALF || in->result != UINT || !isnan(in->a); }

static void add_conversion(scalar from, scalar to, bool saturated, const char *rounding) {
    probe what = {test_format("convert_%s#%s%s(a)", SCALAR_NAMES[to], saturated ? "_sat" : "", rounding),
                  .is_defined = saturated ? has_reference : in_range, .result = to};
    add_probes(&what, 1, from, from, 24);
}

static void compare_conversions(bool with_half) {
    for (scalar from = CHAR; from <= DOUBLE; from++)
        for (scalar to = CHAR; to <= DOUBLE; to++) {
            if ((from == HALF || to == HALF) != with_half) continue;
            probe cast = {test_format("(%s)a", SCALAR_NAMES[to]), .is_defined = in_range, .result = to,
                          .widths = 1u << 1};
            add_probes(&cast, 1, from, from, 24);
            /* Between integers a rounding changes nothing, so each pair tries only one. */
            bool rounds = from >= HALF || to >= HALF;
            for (size_t r = 0; r < COUNT_OF(ROUNDINGS); r++) {
                if (!rounds && r != (from + to) % COUNT_OF(ROUNDINGS)) continue;
                add_conversion(from, to, false, ROUNDINGS[r]);
                if (to < HALF) add_conversion(from, to, true, ROUNDINGS[r]);
            }
        }
    finish_probes();
}

DEVICE_TEST(conversions_agree) { compare_conversions(false); }

DEVICE_TEST(conversions_of_halves_agree) {
    need_intels_driver("cl_khr_fp16");
    compare_conversions(true);
}

/* The halves pass through the private variable q, which has room for twice as many. */
DEVICE_TEST(halves_in_memory_agree) {
    for (size_t r = 0; r < COUNT_OF(ROUNDINGS); r++) {
        const char *plain = "(vstore_half#%s(%s, 1, (half *)&q), vload_half#(1, (half *)&q))";
        const char *aligned = "(vstorea_half#%s(%s, 1, (half *)&q), vloada_half#(1, (half *)&q))";
        const probe probes[] = {
            {test_format(plain, ROUNDINGS[r], "a"), .result = FLOAT},
            {test_format(plain, ROUNDINGS[r], "a * (@T)0x1p-20f"), .result = FLOAT}, /* subnormal halves */
            {test_format(aligned, ROUNDINGS[r], "a * 256"), .result = FLOAT, .widths = VECTOR_WIDTHS},
        };
        add_probes(probes, COUNT_OF(probes), FLOAT, DOUBLE, 4);
    }
    finish_probes();
}
