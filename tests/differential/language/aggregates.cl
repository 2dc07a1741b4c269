/* Structs, unions, arrays and pointers: their layout, their initializers and their copies. */
typedef struct { char c; float3 v; short s; } padded;
typedef struct __attribute__((packed)) { char c; int i; long l; } tight;
typedef struct { char c; int i __attribute__((aligned(32))); } spaced;
struct node { struct node *next; int value; };
typedef union { uint whole; uchar bytes[4]; float real; struct { ushort low, high; } halves; } word;
typedef struct { int id; struct { short x, y; } corners[2]; word w; int2 v; } shape;
typedef int row[3];
typedef enum { SMALL = 2, LARGE = SMALL * 3 } size;

#define OFFSET(variable, member) ((char *)&variable.member - (char *)&variable)

KERNEL(layouts) {
    BEGIN;
    padded p; tight t; spaced s; shape h;
    struct { char c; double d; char16 v; uchar3 u; long2 l; } all;
    int sized[LARGE + sizeof(word)], aligned __attribute__((aligned(64)));
    PUT(sizeof p); PUT(OFFSET(p, v)); PUT(OFFSET(p, s)); PUT(sizeof t); PUT(OFFSET(t, l)); PUT(sizeof s); PUT(OFFSET(s, i));
    PUT(sizeof h); PUT(OFFSET(h, corners[1].y)); PUT(OFFSET(h, v)); PUT(sizeof all); PUT(OFFSET(all, u)); PUT(OFFSET(all, l));
    PUT(sizeof(row[2])); PUT(sizeof sized); PUT(sizeof(size)); PUT(sizeof(int (*)[3])); PUT((size_t)&aligned % 64);
    global const tight *packed = (global const tight *)in + item;
    PUT(packed->c); PUT(packed->i); PUT(packed->l);
    global tight *written = (global tight *)scratch + item;
    written->i = a; written->l = b; written->i ^= c; PUT(written->i); PUT(written->l);
}

constant int PRIMES[] = {2, 3, 5, 7, 11}, SPARSE[8] = {[5] = 1, 2, [1] = LARGE << 2};
constant shape SHAPES[2] = {{1, {{2, 3}, {4, 5}}, {6}, (int2)(7, 8)}, {.w.bytes = {9, 10}, .id = 11}};
constant float HALF = 1 / 2.f;
constant float4 AXES[2] = {(float4)(1, 0, 0, 2), (float4)(3)};
constant char WORDS[2][6] = {"one", "three"};
constant int *constant MIDDLE = &PRIMES[2];

KERNEL(initializers) {
    BEGIN;
    constant short INSIDE[3] = {-1, 4};
    int flat[2][3] = {a, b, c, 4}, open[] = {1, [4] = a, b}, one = {5};
    shape elided = {a, 1, 2, 3}, named = {.corners[1].y = 9, .v = (int2)(b, c), .corners[0] = {7, 8}}, zero = {0};
    char text[] = "abc", roomy[6] = "xy", exact[2] = "pq";
    PUT(PRIMES[item % 5]); PUT(SPARSE[item % 8]); PUT(sizeof PRIMES); PUT(INSIDE[item % 3]); PUT(MIDDLE[item % 3 - 1]);
    PUT(SHAPES[item & 1].id); PUT(SHAPES[item & 1].corners[1].x); PUT(SHAPES[item & 1].w.whole); PUT(SHAPES[item & 1].v.y);
    PUT(AXES[item & 1].w * HALF * 10); PUT(WORDS[item & 1][item / 2 % 6]);
    PUT(flat[item & 1][item % 3]); PUT(sizeof open); PUT(open[item % 6]); PUT(one);
    PUT(elided.corners[1].x); PUT(elided.corners[1].y); PUT(elided.v.x); PUT(named.id); PUT(named.corners[item & 1].y);
    PUT(named.v.y); PUT(zero.v.y); PUT(text[item % 4]); PUT(roomy[item % 6]); PUT(exact[item & 1]);
    PUT(((int[]){a, b, c})[item % 3]); PUT(((word){.halves = {1, 2}}).whole);
    zero = (shape){.id = b}; PUT(zero.id);
}

shape moved(shape s, int by) { s.corners[1].x += by; s.v += by; return s; }
int total(const row *rows, int count) { int sum = 0; while (count--) sum += (*rows++)[1]; return sum; }
void swap(int pair[2]) { int held = *pair; pair[0] = pair[1]; 1[pair] = held; }
void aim(global const int **pointer, global const int *at) { *pointer = at; }

KERNEL(copies_and_pointers) {
    BEGIN;
    shape s = SHAPES[0], t = moved(s, a & 15), both[2] = {s, t};
    PUT(s.v.x); PUT(t.v.x); PUT(moved(t, 1).corners[1].x); PUT((b & 1 ? s : t).v.y); PUT(both[c & 1].corners[1].x);
    global shape *stored = (global shape *)(scratch + 1024) + item;
    *stored = t; s = *stored; PUT(s.corners[1].x); PUT(stored->v.y);
    word w = {a}; w.bytes[1] = 0; PUT(w.whole); PUT(w.halves.high); w.real = 1.5f; PUT(w.whole);
    row rows[3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    swap(rows[item % 3]); PUT(total(rows, 3)); PUT(&rows[2][1] - &rows[2][0]); PUT(rows + 2 - rows);
    struct node last = {0, a & 255}, head = {&last, 1};
    for (struct node *n = &head; n; n = n->next) PUT(n->value);
    global const int *p = 0, *end = in + 8;
    PUT(!p); aim(&p, in + (b & 7)); PUT(end - p); PUT(p < end); PUT(*p++); PUT(p[-1]); PUT(*--p);
    global const void *untyped = p;
    global const uchar *bytes = untyped; /* C++ refuses this, and the two below */
    size e = 6; e++;
    PUT(bytes[1]); PUT(e); PUT((uintptr_t)end - (uintptr_t)bytes); PUT(((global const short *)in)[item]);
    volatile int kept = a; kept ^= b; PUT(kept);
}
