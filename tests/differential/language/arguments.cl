/* Values passed to a kernel. language.c lists their sizes. */
typedef struct { char c; int3 v; short s[3]; long l; struct { uchar2 p; ulong q; } inner; char last; } mixed;
typedef struct __attribute__((packed)) { char c; int i; short s; } tight;
typedef union { ulong whole; ushort4 parts; } choice;

kernel void arguments(global long *out, char c, ushort s, mixed m, char3 c3, tight t, uint3 u3, long l, choice u,
                      long16 big) {
    int item = get_global_id(0);
    out += item * 64;
    PUT(c); PUT(s); PUT(l);
    PUT(m.c); PUT(m.v.z); PUT(m.s[item % 3]); PUT(m.l); PUT(m.inner.p.y); PUT(m.inner.q); PUT(m.last);
    PUT(c3.x); PUT(c3.z); PUT(u3.y); PUT(u3.z);
    PUT(t.c); PUT(t.i); PUT(t.s);
    PUT(u.whole); PUT(u.parts.w);
    PUT(big.s0); PUT(big.sf);
    /* Each work-item has its own copy. */
    m.s[0] ^= item; c ^= item; big.s3 ^= item;
    PUT(m.s[0]); PUT(c); PUT(big.s3);
}
