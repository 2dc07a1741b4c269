/* Literals, promotions and operators, above all where OpenCL C parts from C and from C++. */
KERNEL(literals) {
    BEGIN;
    PUT(010 + 0x10 + 0XaB); PUT(sizeof 2147483647); PUT(sizeof 2147483648); PUT(sizeof 0xffffffff); PUT(sizeof 1l);
    PUT(-0x80000000); PUT(-2147483648); PUT(-1u); PUT(-1ul >> 1); PUT(0xffffffffffffffff > 0); PUT(1LU << 40);
    PUT('a' + '\n' + '\0' + '\x7f' + '\177' + '\\' + '\''); PUT('\xff'); PUT(sizeof 'a'); PUT("ab" "cd"[item % 5]);
    PUT(as_int(.1f)); PUT(as_int(1e-40f)); PUT(as_int(0x1.8p-3F)); PUT(as_long(1.e23)); PUT(as_int(16777217.f));
    PUT(as_int(1.00000005960464477539062500000000001f)); PUT(sizeof 1.0 + sizeof 1.0f); PUT(true + true + false);
    PUT(sizeof(long) + sizeof(unsigned long int) + sizeof(short int) + sizeof(signed) + sizeof(unsigned char));
    PUT(sizeof(size_t) + sizeof(ptrdiff_t) + sizeof(intptr_t) + sizeof(uintptr_t));
}

KERNEL(promotions) {
    BEGIN;
    char s = a; uchar u = b; short h = c; ushort w = a; uint n = b; long l = c; ulong m = a; bool t = a & 6;
    PUT(s); PUT((char)200 < 0); PUT(s + u); PUT(u - 256); PUT(~u); PUT(-w); PUT(h * s); PUT(sizeof(s + s));
    PUT(a < n); PUT(l < n); PUT(l < m); PUT(n + l); PUT(a / 2u); PUT(s % 7); PUT(a % -7); PUT(a / -8);
    PUT(a > 0 ? s : n); PUT(a > 0 ? -1 : 1ul); PUT(sizeof(a ? s : s)); PUT(sizeof(a < b)); PUT(sizeof(!l));
    PUT(t); PUT(t + t); PUT((bool)0.25f); PUT((bool)(1l << 40)); t += 2; PUT(t); t--; PUT(t);
    PUT(u += 200); PUT(s *= 3); PUT(h >>= 2); PUT(w -= n); PUT(u++); PUT(--w); PUT(u /= -3);
    int i = a % 100; i *= 1.5f; PUT(i); i += 0.75; PUT(i);
    PUT(as_int((float)a)); PUT(as_int((float)m)); PUT(as_long(a + 0.5)); PUT(as_int(l + 1.f)); PUT((int)-2.75f);
    PUT(as_long(a ? 0.1f : 0.1)); PUT((uchar)(a * 0.f + 200.9f));
}

KERNEL(shifts) {
    BEGIN;
    uchar u = a; long l = a;
    PUT(a << b); PUT(a >> b); PUT((uint)a >> b); PUT(l << b); PUT((ulong)l >> b); PUT(a << (long)b); PUT(u << b);
    PUT(1 << 33); PUT(1 << -1); PUT(1l << 65); PUT(-8 >> 34); PUT(u << 8); PUT(sizeof(u << 1l));
    u <<= b; PUT(u); l >>= c; PUT(l);
}

int next(int *counter) { return ++*counter; }

KERNEL(side_effects) {
    BEGIN;
    int n = 0, cells[4] = {0};
    PUT(a > 0 && next(&n)); PUT(n); PUT(b > 0 || next(&n)); PUT(n); PUT(c > 0 ? next(&n) : -1); PUT(n);
    cells[next(&n) & 3] += 5; cells[n++ & 3] <<= 1; cells[next(&n) & 3] /= 3; cells[next(&n) & 3]++;
    PUT(n); PUT(cells[0] + 16 * cells[1] + 256 * cells[2] + 4096 * cells[3]);
    PUT((n++, n++, n)); PUT(sizeof(n++)); PUT(n); PUT(max(next(&n), 0)); PUT(abs(n++)); PUT(clamp(n--, 0, 5)); PUT(n);
    PUT(100 / next(&n)); PUT(1 << next(&n)); PUT(n);
    a = b = c & 255; PUT(a + b); PUT(- -a); PUT(a - -b); PUT(a+++b); PUT(!!a + !a); PUT(a & b == b); PUT(1 ? 2 : 0 ? 3 : 4);
}

/* Words that C, C++, CUDA or their headers have taken. */
typedef struct { int this, operator; } template;
int new(int class) { return class + 1; }
int y1(int delete) { return delete * 2; }
float j0(float errno) { return errno - 1; }
int memcpy(int n) { return n + 3; }
constant int gridDim = 11, stdout = 12;

KERNEL(ordinary_names) {
    BEGIN;
    int threadIdx = a & 255, blockDim = 2, warpSize = 5, namespace = 3, and = 4, not = 6, try = 7, nullptr = 8;
    int linux = 1, unix = 2, I = 3, index = 4, int32_t = 5, dim3 = 6, virtual = 7, sinf = 8, make_float4 = 9, assert = 10;
    template friend = {1, 2};
    PUT(new(threadIdx) + y1(blockDim) + (int)j0(4) + memcpy(warpSize) + gridDim + stdout + get_local_id(0));
    PUT(namespace + and + not + try + nullptr + friend.this + friend.operator);
    PUT(linux + unix + I + index + int32_t + dim3 + virtual + sinf + make_float4 + assert);
    { int min = 3, length = 4, step = 5, dot = 6; PUT(min + length + step + dot); }
    { int template = 5; { int a = template; { long template = a * 2; PUT(template); } } }
}
