/* A probe is one expression, evaluated on a few thousand operands: every pair of some forty edge values, and then
 * random ones. Probes are gathered into kernels, and each lane of each result is compared.
 *
 * In an expression, a, b and c are the operands, and sa, sb and sc one lane of each. p and q are variables to receive
 * results, of a's type and of int. # stands for the vector width, and @T, @U and @I for the name of a's scalar type
 * and of the unsigned and signed integers of its size. */
#ifndef SLUICE_TESTS_PROBE_H
#define SLUICE_TESTS_PROBE_H

#include "differential/compare.h"

typedef enum scalar {
    SAME,
    CHAR,
    UCHAR,
    SHORT,
    USHORT,
    INT,
    UINT,
    LONG,
    ULONG,
    HALF,
    FLOAT,
    DOUBLE,
    SCALAR_END
} scalar;
/* Relative to a's type, as SAME is. */
enum { AS_SIGNED = SCALAR_END, AS_UNSIGNED, WIDER, TRUTH /* int for a scalar, and AS_SIGNED for a vector */ };

extern const char *const SCALAR_NAMES[];
size_t scalar_size(scalar type);
bool scalar_is_signed(scalar type);
scalar integer_like(scalar type, bool is_signed);

typedef enum operands {
    EDGES,
    TAME,    /* of either sign, from 1/8 to 8 */
    POSITIVE /* from 1/8 to 8 */
} operands;

typedef struct lane { /* long double holds every value of every type */
    long double a, b, c;
    scalar type, result;
} lane;

typedef struct probe {
    const char *expression;
    /* The specification's bound for float and for double; zero is exact. A result must be within it of `truth`. With no
     * `truth` it must be within twice that of the driver's result, since both may err. */
    double ulps[2];
    long double (*truth)(const lane *in);
    bool (*is_defined)(const lane *in); /* default: always */
    double slack;                       /* an absolute error that is allowed too, in units of the type's epsilon */
    int result, b, c;                   /* types */
    operands values;
    bool any_zero;   /* the sign of a zero result is not specified */
    unsigned widths; /* bit N allows width N; default: all */
} probe;

#define WIDTHS_UP_TO_4 (1u << 1 | 1u << 2 | 1u << 3 | 1u << 4)
#define VECTOR_WIDTHS (1u << 2 | 1u << 3 | 1u << 4 | 1u << 8 | 1u << 16)

/* Tries each probe on the types from `first` to `last`. A whole run takes the scalar form on each and a vector on some,
 * or every width under SLUICE_TEST_EVERY_WIDTH=1. A quick run takes one type and width of one probe in `quick_stride`.
 */
void add_probes(const probe *probes, size_t count, scalar first, scalar last, unsigned quick_stride);
/* Runs what is left, and fails the case if any differed. */
void finish_probes(void);

#endif
