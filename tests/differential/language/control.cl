/* Loops, switches, jumps and calls, on paths that differ from one work-item to the next. */
KERNEL(loops_ungrouped) {
    BEGIN;
    uint n = a & 1023, steps = 0, sum = 0;
    while (n > 1) n = n & 1 ? 3 * n + 1 : n / 2, steps++;
    PUT(steps);
    for (int i = 0, j = b & 15; i < j; i++, j--) {
        if (i == 2) continue;
        for (int k = 0;; k++) {
            if (k > i) break;
            sum = sum * 3 + k + j;
        }
    }
    PUT(sum);
    do { if (++sum & 1) continue; sum *= 5; } while (sum % 7 && --steps < 100);
    PUT(sum);
    for (uchar wraps = 250 + (c & 3); wraps != 4; wraps++) sum += wraps;
    PUT(sum);
    if (a & 1) if (b & 1) PUT(1); else PUT(2);
    for (int i = 0; i < (c & 3); i++) { int fresh[2] = {i}; fresh[1] += 4; PUT(fresh[0] + fresh[1]); }
    if (c & 8) return;
    PUT(3);
}

enum colour { RED = -1, GREEN, BLUE = GREEN + 5, LAST };

KERNEL(switches) {
    BEGIN;
    int sum = 0;
    switch (a % 8) {
    case RED: sum += 1;
    default: sum += 2;
    case GREEN: sum += 4; break;
    case BLUE: case LAST: { int inner = b & 3; switch (inner) { case 1: sum = 50; break; case 2: sum = 60; } sum++; }
    case 1 + 1: sum += 8;
    }
    PUT(sum);
    for (int i = 0; i < 4; i++) {
        switch ((char)(b >> i) & 3) { case 0: continue; case '\1': break; default: sum *= 3; }
        sum += i;
    }
    PUT(sum);
    switch ((ulong)(c & 1) << 40) { case 1ul << 40: PUT(1); break; case 0: PUT(2); }
    switch (a & 1) { int unset; case 0: unset = 4; PUT(unset); }
    int count = 1 + (c & 15), rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum += 1;
    case 3:      sum += 10;
    case 2:      sum += 100;
    case 1:      sum += 1000;
            } while (--rounds > 0);
    }
    PUT(sum);
}

KERNEL(jumps) {
    BEGIN;
    int sum = 0, i = 0;
again:
    sum += i;
    if (++i < (a & 7)) goto again;
    for (int j = 0; j < 5; j++)
        for (int k = 0; k < 5; k++)
            if ((sum += j * k) > (b & 63)) goto sum;
    PUT(-1);
sum:
    PUT(sum);
    if (c & 1) goto past;
    int skipped = 7; /* C++ refuses a jump over this */
    float4 vector = (float4)(skipped);
    PUT(skipped + vector.z);
past:
    if (c & 2) goto inside;
    if (c & 4) {
        sum = 0;
    inside:
        PUT(sum + 1);
    }
}

int declared_first(int);
static inline void nothing(void) {}
char narrowed(int x) { return x; }
int changes_its_copy(int x, float y) { x = x % 100 + y; return x; }
int first_set(uint bits) {
    for (int i = 0; i < 32; i++)
        if (bits >> i & 1) return i;
    return -1;
}
__attribute__((always_inline)) int where(void) { return get_global_id(0) * 100 + get_local_id(0); }
kernel void store_twice(global int *to, int value) { to[get_global_id(0)] = 2 * value; }

KERNEL(calls) {
    BEGIN;
    nothing();
    (void)b;
    PUT(declared_first(a & 255)); PUT(narrowed(a)); PUT(changes_its_copy(a, 3)); PUT(a); PUT(changes_its_copy(2.9f, 0));
    PUT(first_set(b & c & a)); PUT(where());
    store_twice(scratch, c & 255);
    PUT(scratch[item]);
}

int declared_first(int x) { return first_set(x) + narrowed(x); }

/* Loops made of jumps: one left from within, one entered in the middle, and one with a barrier. */
KERNEL(jumps_make_loops) {
    BEGIN;
    local int cells[64];
    int i = 0, sum = 0, turns = 3;
again:
    if (i >= (a & 15)) goto done;
    for (int j = 0; j < 4; j++) {
        int term = b >> (i + j) & 3;
        if (term == 3) goto next;
        sum += term;
    }
    sum *= 3;
next:
    i++;
    goto again;
done:
    PUT(sum);
    if (c & 1) goto middle;
    while (i < 20) {
        sum ^= i;
    middle:
        sum += i += 3;
    }
    PUT(sum);
share:
    cells[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += cells[63 - get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (--turns) goto share;
    PUT(sum);
}
