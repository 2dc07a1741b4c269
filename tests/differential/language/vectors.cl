/* Vectors: literals, components on both sides of an assignment, and their forms in memory. */
#define PUT4(vector) { long4 v_ = convert_long4(vector); PUT(v_.x); PUT(v_.y); PUT(v_.z); PUT(v_.w); }
int next(int *counter) { return ++*counter; }

KERNEL(literals) {
    BEGIN;
    int n = 0;
    int2 two = (int2)(a, b);
    int3 three = (int3)(two, c), braced = {1, 2, 3};
    PUT4((int4)(a)); PUT4((int4)(two, two.yx)); PUT4((int4)(9, three)); PUT4((int4)(1, two, 2)); PUT4((int4)(braced, 0));
    PUT4((int4)((a, b))); PUT4((int4)(next(&n))); PUT(n); PUT4((char4)(300, -1, 2.9f, 'x')); PUT4((float4)7);
    PUT4(((int8)(three, (int4)(5), a)).hi); PUT4(((short16)((short8)(1), (short4)(2), 3, 4, (short2)(5, 6))).sfeb0);
    PUT4(-(int4)(1, 2, 3, 4) * 2); PUT4(((int4){a, 2, b, 4})); PUT(((int4)(1, 2, 3, 4)).z);
    PUT(sizeof(char3) + sizeof(double3)); PUT(sizeof three.xy); PUT(sizeof three.hi); PUT(sizeof(two < two));
    PUT(vec_step(three) + 10 * vec_step(float8) + 100 * vec_step(a)); PUT(sizeof((double2)(0) < 1.));
}

typedef struct { char tag; int4 v[2]; } holder;
int4 reversed(int4 v) { v.xyzw = v.wzyx; return v; }

KERNEL(components) {
    BEGIN;
    int n = 0;
    int4 v = (int4)(a, b, c, 4) & 255, w = v;
    uint16 big = as_uint16(vload16(item, in));
    PUT4(v.wwxy); PUT4(v.S3210); PUT4(big.sAbCd); PUT4(big.odd.even); PUT4(big.hi.lo.wzyx); PUT4(v.xy.yyxx);
    PUT4(v.xxyyzzww.s7531); PUT(v.wzy.lo.y); PUT4(reversed(v)); PUT(reversed(v).y); PUT((v + w).z);
    v.xy = v.yx; PUT4(v);
    v.wzy = v.xyz; PUT4(v);
    v.odd += v.even; v.lo.y = 7; v.zx *= 2; v.hi = 5; PUT4(v);
    v.yw++; --v.x; PUT(v.z++); PUT4(v);
    PUT4((w.zx = v.xy).xyyx); PUT4(w);
    big.even.hi = big.odd.lo; big.sF0 = big.s0F; PUT4(big.s08ef);
    holder h = {0, {v, w}};
    h.v[next(&n) & 1].yx += (int2)(10, 20); PUT(n); PUT4(h.v[1]);
    global int4 *stored = (global int4 *)scratch + item;
    *stored = v; stored->wx = w.xy; (*stored).y ^= 1; PUT4(*stored);
}

KERNEL(operators) {
    BEGIN;
    int n = 0;
    int4 v = (int4)(a, b, c, 0) >> 20;
    uchar4 u = as_uchar4(a);
    float4 f = convert_float4(v);
    PUT4(v < 0); PUT4(!v); PUT4(f > 1.f && f < 900.f); PUT4(u > (uchar)99); PUT4(u + u); PUT4(u << 9); PUT4(~u); PUT4(-u);
    PUT4(v ? 1 : v.wzyx); PUT4(v > 0 ? f : 0.f); PUT4(a & 1 ? v : v.yxwz); PUT4(2 * f + 1); PUT4(100 - v); PUT4(v % 5);
    PUT4((int4)(0) && (int4)(next(&n))); PUT(n); /* both sides are evaluated */
    PUT4(v++); PUT4(v <<= (int4)(1, 33, 2, -30)); PUT(any(v == 2) + 2 * all(v != 2));
    PUT4(as_short4(v.xy)); PUT(as_long(v.zw)); PUT(as_int3(v).z); PUT4(as_uint4(f)); PUT(as_int(u.wzyx));
    PUT4(shuffle((int2)(a, b), as_uint4(v))); PUT(shuffle2(v, -v, (uint2)(a, b)).y);
}

KERNEL(in_memory) {
    local float shared[64 * 4];
    BEGIN;
    const int me = get_local_id(0);
    short own[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    PUT4(vload4(item, in + 1)); PUT(vload3(item, in).z); PUT(vload3(item % 3, own).y); PUT(vload8(item, (global const uchar *)in + 3).s7);
    vstore3((short3)(-1), 1, own + 1); PUT4(vload4(0, own + 2)); PUT(own[7]);
    vstore3((int3)(a, b, c), item, scratch + 1024); PUT(scratch[1024 + 3 * item + 2]);
    vstore4(convert_float4(as_char4(a)), me, shared); PUT4(vload4(me, shared));
    PUT(((global const int3 *)in)[item].z);
    global half *halves = (global half *)(scratch + 2048);
    vstore_half3_rtz((float3)(a, b, c) * 0x1p-20f, item, halves); PUT(vload_half(3 * item + 2, halves) * 1024);
    vstorea_half3((float3)(1, 2, item), item, halves + 1024); PUT(vload_half(4 * item + 2, halves + 1024));
    /* Results through pointers to each address space. */
    PUT(4 * fract(item * 0.25f, shared + 4 * me)); PUT(shared[4 * me]);
    PUT(256 * frexp((float2)(item, 3), (global int2 *)(scratch + 3072) + item).x); PUT(scratch[3072 + 2 * item]);
}
