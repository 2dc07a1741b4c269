/* What drivers take because they are built on clang, and the integer extensions. */
#define OVERLOADED __attribute__((overloadable))
int OVERLOADED kind(int x) { return 1; }
int OVERLOADED kind(float x) { return 2; }
int OVERLOADED kind(int4 x) { return 3; }
int OVERLOADED kind(global const int *x) { return 4; }
int OVERLOADED max(int x, int y, int z) { return max(max(x, y), z); }

typedef struct { int n; int rest[]; } flexible;
typedef struct {} empty;
typedef struct { char c; empty e; _Alignas(16) int n; } spaced;
typedef struct ring { int value; constant struct ring *next; } ring;
extern constant ring second;
constant ring first_ring = {1, &second}, second = {2, &first_ring};
constant int ranges[8] = {[0 ... 3] = 4, [4 ... 7] = 9};

KERNEL(clang_forms) {
    BEGIN;
    int größe = a & 15;
    __auto_type twice = 2L * b;
    PUT(kind(a) + 10 * kind(1.f) + 100 * kind((int4)a) + 1000 * kind(in) + 10000 * kind((char)1));
    PUT(max(a, b, c));
    PUT(((global const flexible *)in)->rest[item] + sizeof(flexible) + 100 * __builtin_offsetof(spaced, n));
    PUT((a & 1 ? first_ring.next : first_ring.next->next)->value + ranges[b & 7]);
    PUT(((a & 3) ?: 9) + _Generic(twice, long: 100, default: 200));
    switch (größe) {
    case 0 ... 9: PUT(1); break;
    default: PUT(2);
    }
    PUT(({ int sum = 0; for (int i = 0; i < größe; i++) sum += i; c++; sum; }) + (long)c);
    PUT(__builtin_clz(a | 1) + __builtin_popcount(b) + __builtin_bswap32(c) + __builtin_expect(a > b, 0));
#if __has_builtin(__builtin_clz) && __has_attribute(overloadable) && !__has_include("absent.h")
    PUT(twice);
#endif
}

KERNEL(integer_extensions) {
    BEGIN;
    PUT(dot(as_char4(a), as_char4(b)));
    PUT(dot(as_uchar4(a), as_uchar4(b)) + (long)dot(as_uchar4(a), as_char4(c)));
    PUT(dot_acc_sat(as_char4(a), as_uchar4(b), c | 0x7fff0000));
    PUT(dot_4x8packed_ss_int(a, b) + (long)dot_acc_sat_4x8packed_uu_uint(a, b, c | 0xffff0000));
    PUT(bitfield_insert(a, b, c & 15, 9) + (long)bitfield_extract_signed(a, 3, c & 15) + bit_reverse((uint)b));
}
