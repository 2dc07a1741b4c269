/* Macros, conditions and what is predefined. GIVEN, BARE and TWICE come from the flags. */
#define CAT(x, y) x##y
#define XCAT(x, y) CAT(x, y)
#define STR(x) #x
#define XSTR(x) STR(x)
#define EMPTY
#define ID_OF(x) x
#define APPLY(f, ...) f(__VA_ARGS__)
#define THIRD(p, q, r, ...) r
#define COUNT(...) THIRD(__VA_ARGS__, 2, 1, 0)
#define SPLIT(x, \
              y) ((x) - \
                  (y))
#define SPACED (1) + 2
#define VECTOR(type, n) XCAT(type, n)
#define FOUR 4
#define NO_UNROLL _Pragma("unroll 1")

constant char SPELT[] = XSTR( 1  +
    FOUR "a\n" '"' );

KERNEL(macros) {
    BEGIN;
    int self = 3, ab = 5, twice = 9;
#define self (self + 1)
#define twice(x) (2 * x)
    PUT(self); PUT(twice + twice(twice)); PUT(twice(1 + 1)); PUT(ID_OF(twice)(4)); PUT(twice EMPTY);
    PUT(CAT(a, b)); PUT(CAT(1, 2) + CAT(, 3) + CAT(4, ) + CAT(0x, 1f)); PUT(CAT(1.5e, 2f)); PUT(8 CAT(>, >) 1);
    PUT(APPLY(min, a, b)); PUT(COUNT(x) + 10 * COUNT(x, (y, z))); PUT(SPLIT(7, 2)); PUT(SPACED * 3);
    PUT(-ID_OF(-1)); PUT(+ID_OF(+ab)); PUT(sizeof(VECTOR(short, FOUR)));
    PUT(GIVEN + BARE + TWICE(10));
    PUT(sizeof STR(FOUR)); PUT(sizeof XSTR(FOUR)); PUT(sizeof SPELT); PUT(SPELT[item % sizeof SPELT]);
    NO_UNROLL for (int i = 0; i < 2; i++) PUT(i /* a comment *//2 + 1); // ends here \
    PUT(-1);
#undef FOUR
#define FOUR 5
    PUT(FOUR);
}

KERNEL(conditions) {
    BEGIN;
#if defined GIVEN && !defined(ABSENT) && ABSENT == 0 && GIVEN * 2 == 14
    PUT(1);
#elif 1 / 0
    PUT(2);
#endif
#if -1 < 0u
    PUT(3);
#elif (1 << 40) > 0xffffffff && 'a' == 97 && (0 ? 1 / 0 : 5) % 3 == 2 && (1 || 1 / 0) && ~0 == -1
    PUT(4);
#else
    PUT(5);
#endif
#if 0
#  unknown directive, and an unclosed ' quote
#  if 1
#    error skipped
#  else
#  endif
#else
 # /* indented */ ifndef cl_khr_fp64
    PUT(6);
 # endif
#endif
#
#if __OPENCL_VERSION__ >= CL_VERSION_1_2 && defined __ENDIAN_LITTLE__ && !defined __FAST_RELAXED_MATH__
    PUT(__OPENCL_C_VERSION__ + CL_VERSION_1_0 + CL_VERSION_1_1);
#endif
#pragma nobody knows this one
}

KERNEL(limits) {
    BEGIN;
    PUT(CHAR_BIT); PUT(CHAR_MIN); PUT(CHAR_MAX); PUT(SCHAR_MIN); PUT(SCHAR_MAX); PUT(UCHAR_MAX);
    PUT(SHRT_MIN); PUT(SHRT_MAX); PUT(USHRT_MAX); PUT(INT_MIN); PUT(INT_MAX); PUT(UINT_MAX);
    PUT(LONG_MIN); PUT(LONG_MAX); PUT(ULONG_MAX); PUT(sizeof INT_MIN + 16 * sizeof LONG_MIN); PUT(UINT_MAX + 1);
    PUT(FLT_DIG); PUT(FLT_MANT_DIG); PUT(FLT_MAX_10_EXP); PUT(FLT_MAX_EXP); PUT(FLT_MIN_10_EXP); PUT(FLT_MIN_EXP);
    PUT(DBL_DIG); PUT(DBL_MANT_DIG); PUT(DBL_MAX_10_EXP); PUT(DBL_MAX_EXP); PUT(DBL_MIN_10_EXP); PUT(DBL_MIN_EXP);
    PUT(FLT_RADIX); PUT(isnan(NAN)); PUT(ilogb(0.f) == FP_ILOGB0); PUT(ilogb(NAN) == FP_ILOGBNAN);
    PUT(as_int(MAXFLOAT)); PUT(as_int(HUGE_VALF)); PUT(as_int(INFINITY)); PUT(as_long((double)HUGE_VAL));
#define BOTH(name) PUT(as_int(FLT_##name) ^ as_long(DBL_##name))
    BOTH(MAX); BOTH(MIN); BOTH(EPSILON);
#define CONSTANT(name) PUT(as_int(M_##name##_F) ^ as_long(M_##name))
    CONSTANT(E); CONSTANT(LOG2E); CONSTANT(LOG10E); CONSTANT(LN2); CONSTANT(LN10); CONSTANT(PI); CONSTANT(PI_2);
    CONSTANT(PI_4); CONSTANT(1_PI); CONSTANT(2_PI); CONSTANT(2_SQRTPI); CONSTANT(SQRT2); CONSTANT(SQRT1_2);
}
