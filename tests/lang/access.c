/* The access summary: what it says of parameters, its affine forms, and its verdicts on launches. */
#include "compiling.h"

#include "lang/access.h"

static const char HELPERS[] = "typedef struct { int count; short scale; } shape;\n"
                              "typedef struct { global int *to; } holder;\n"
                              "typedef struct __attribute__((packed)) { char tag; int word; } squeezed;\n"
                              "void set(global int *to) { *to = 1; }\n"
                              "global int *row(global int *of, int y, int width) { return of + y * width; }\n"
                              "int limited(int x, int most) { if (x > most) return most; return x; }\n"
                              "int search(int x) { for (int k = 0; k < 99; k++) if (k >= x) return k; return 0; }\n"
                              "void put(holder h) { h.to[0] = 1; }\n";

static const lang_kernel *kernel_with(const char *body) {
    const char *head = "kernel void k(global int *p, global int *q, int n, shape s) { int i = get_global_id(0);";
    return lang_kernel_at(compiled(test_format("%s%s %s }", HELPERS, head, body)), 0);
}

/* It has 100 work-items, in groups of 10, and s is {n, 2}. */
static lang_launch launch_of(const lang_kernel *kernel, int32_t n) {
    static const size_t size[3] = {100, 1, 1}, offset[3];
    static const uint32_t group[3] = {10, 1, 1};
    unsigned char *block = test_memory(kernel->block_size);
    memcpy(block + kernel->parameters[2].offset, &n, 4);
    memcpy(block + kernel->parameters[3].offset, &n, 4);
    memcpy(block + kernel->parameters[3].offset + 4, &(int16_t){2}, 2);
    return (lang_launch){kernel, block, 1, size, offset, group};
}

static int verdict_on(const lang_kernel *kernel, int32_t n, lang_range range) {
    lang_launch launch = launch_of(kernel, n);
    slc_status status = lang_judge(&launch, &range, 1);
    CHECK_EQ(status, range.verdict >= LANG_MISUSES ? SLC_INVALID : SLC_OK);
    return range.verdict;
}

static lang_range words(slc_access access, size_t count) {
    return (lang_range){.access = access, .size = 4 * count, .rows = 1};
}

typedef struct example {
    const char *body;
    int n, expected;
} example;

static void check_verdicts(const example *examples, size_t count, lang_range range) {
    for (const example *each = examples; each < examples + count; each++) {
        int found = verdict_on(kernel_with(each->body), each->n, range);
        if (found != each->expected)
            FAIL("with n = %d, \"%s\" gets verdict %d, not %d", each->n, each->body, found, each->expected);
    }
}

TEST(a_write_through_any_derived_pointer_is_seen) {
    static const example examples[] = {
        {"p[1] = 0;", 0, LANG_MISUSES},
        {"p += i; (*p)++;", 0, LANG_MISUSES},
        {"global int *r = p + i; r[0] = 1;", 0, LANG_MISUSES},
        {"set(row(p, 1, 2));", 0, LANG_MISUSES},
        {"atomic_inc(p);", 0, LANG_MISUSES},
        {"vstore_half(1.0f, 0, (global half *)p);", 0, LANG_MISUSES},
        {"sincos(1.0f, (global float *)p);", 0, LANG_MISUSES},
        {"((global int4 *)p)->yz = 1;", 0, LANG_MISUSES},
        {"local int t[4]; async_work_group_copy(p, t, 1, 0);", 0, LANG_MISUSES},
        {"if (i == 37) p[0] = 1;", 0, LANG_MISUSES},
        {"for (global int *r = p; r < p + n; r++) *r = 0;", 3, LANG_MISUSES},
        {"for (global int *r = p; r < p + n; r++) *r = 0;", 0, LANG_FITS},
        {"*(n ? p : q) = 1;", 1, LANG_MISUSES},
        {"*(n ? p : q) = 1;", 0, LANG_FITS},
        {"switch (n) { case 1: q[0] = 1; case 2: p[0] = 1; break; default: q[1] = 1; }", 1, LANG_MISUSES},
        {"switch (n) { case 1: q[0] = 1; case 2: p[0] = 1; break; default: q[1] = 1; }", 3, LANG_FITS},
        {"if (*q) set(&p[2]);", 0, LANG_MAY_USE_MORE},
        {"*(*q ? p : q) = 1;", 0, LANG_MAY_USE_MORE},
        {"holder h = {p}; put(h);", 0, LANG_MAY_USE_MORE},
        {"global int *both[2] = {q, p}; *both[n] = 1;", 0, LANG_MAY_USE_MORE},
        {"*(global int *)((ulong)p + 4) = 1;", 0, LANG_MAY_USE_MORE},
        {"global int *r = q, **at = &r; *at = p; *r = 1;", 0, LANG_MAY_USE_MORE},
        {"while (n--) { *q = 1; global int *r = p; p = q; q = r; }", 2, LANG_MAY_USE_MORE},
        {"global int *r = q; again: *r = 1; r = p; if (n--) goto again;", 1, LANG_MAY_USE_MORE},
        {"global int *r = q; switch (n) { case 0: r = p; case 1: *r = 1; }", 0, LANG_MAY_USE_MORE},
        {"switch (n) { case 0: break; if (n < 0) { case 1: *p = 1; } }", 1, LANG_MAY_USE_MORE},
        {"*q = *p;", 0, LANG_FITS},
        {"p = q; *p = 1;", 0, LANG_FITS},
        {"q[*p] = vload2(0, p).x + (ulong)p % 16;", 0, LANG_FITS},
        {"global int *r, *t; for (i = 0; i < n; i++) { r = p + i; t = q + i; *t = *r; }", 9, LANG_FITS},
    };
    check_verdicts(examples, COUNT_OF(examples), words(SLC_READ, 1000));
}

TEST(a_parameter_is_read_or_written_if_any_launch_may_do_so) {
    const lang_parameter *found = kernel_with("global int *r = q + i; if (n) *r = p[i];")->parameters;
    CHECK(found[0].is_read && !found[0].is_written && !found[1].is_read && found[1].is_written);
    found = lang_kernel_at(compiled("kernel void k(global const int *restrict a, global const int *restrict b) {"
                                    " *(global int *)a = *b; }"),
                           0)
                ->parameters;
    CHECK(!found[0].is_unchanging && found[1].is_unchanging);
}

TEST(a_discarded_input_is_told_from_scratch_memory) {
    static const example examples[] = {
        {"q[i] = p[i];", 0, LANG_MISUSES},
        {"if (i < n) q[i] = p[q[i]];", 1, LANG_MISUSES},
        {"if (i < n) q[i] = p[q[i]];", 0, LANG_FITS},
        {"if (q[i]) q[i] = p[i];", 0, LANG_MAY_USE_MORE},
        {"p[i] += 1;", 0, LANG_MISMATCHES},
        {"atomic_add(p, i);", 0, LANG_MISMATCHES},
        {"if (!n) p[i] = 0; p[i] += 1;", 1, LANG_MISMATCHES},
        {"if (!n) p[i] = 0; p[i] += 1;", 0, LANG_FITS},
        {"atomic_xchg(p + i, 1);", 0, LANG_FITS},
        {"if (!get_local_id(0)) p[i / 10] = 1; barrier(CLK_GLOBAL_MEM_FENCE); q[i] = p[i / 10];", 0, LANG_FITS},
        {"for (int k = 0; k < n; k++) p[i] = k ? p[i] + k : 0;", 5, LANG_FITS},
        {"if (i) { while (!atomic_or(q, 0)) {} q[i] = *p; } else { *p = 1; atomic_inc(q); }", 0, LANG_FITS},
        {"((global int4 *)p)[i].yz = 1;", 0, LANG_FITS},
    };
    check_verdicts(examples, COUNT_OF(examples), words(SLC_DISCARD, 1000));
}

/* Each needs exactly so many words. */
TEST(a_launch_is_refused_from_its_first_word_too_many) {
    static const example examples[] = {
        {"p[get_global_id(0)] = 1;", 0, 100},
        {"if (i < n) p[i] = 1;", 57, 57},
        {"if (i > n) return; p[i] = 1;", 57, 58},
        {"if (i >= s.count) return; p[i * s.scale] = 1;", 57, 113},
        {"if (i > 0 && i < n - 1) *q = p[i - 1] + p[i + 1];", 57, 57},
        {"if ((i < 1) | (i >= n)) return; p[n - i] = 1;", 57, 57},
        {"*q = i < n ? p[i] : 0;", 57, 57},
        {"*q = i >= n || p[i];", 57, 57},
        {"uint j = get_group_id(0) * get_local_size(0) + get_local_id(0); if (j < n) p[j] = 1;", 57, 57},
        {"if (get_local_id(0) == 0) p[get_group_id(0)] = 1;", 0, 10},
        {"for (; i < n; i += get_global_size(0)) p[i] = 1;", 1234, 1234},
        {"while (i < n) { p[i] = 1; i = i + 100; }", 1234, 1234},
        {"for (int k = n - 1; k >= 0; --k) *q += p[i * n + k];", 7, 700},
        {"for (int y = 0; y < 3; y++) for (int x = 0; x <= n; x += 2) row(p, y, 20)[x] = 1;", 7, 47},
        {"p += i; for (int k = 0; k < n; k++, p += 100) *p = 1;", 3, 300},
        {"p[i / 10 * n + i % 10] = 1;", 16, 154},
        {"p[min(i, n)] = p[limited(i, n)];", 57, 58},
        {"p[mad24(i, n, 1)] = 1;", 3, 299},
        {"vstore4(0, i, p);", 0, 400},
        {"((global int4 *)p)[i].y = 1;", 0, 398},
        {"((global shape *)p)[i].count = 1;", 0, 199},
        {"p[i << 1] = 1;", 0, 199},
        {"p[(uchar)(i + n)] = 1;", 256, 100},
    };
    for (const example *each = examples; each < examples + COUNT_OF(examples); each++) {
        const lang_kernel *kernel = kernel_with(each->body);
        if (verdict_on(kernel, each->n, words(SLC_WRITE, each->expected)) != LANG_FITS ||
            verdict_on(kernel, each->n, words(SLC_WRITE, each->expected - 1)) != LANG_MISMATCHES)
            FAIL("\"%s\" is not found to need %d words", each->body, each->expected);
    }
}

TEST(only_an_access_that_is_sure_to_be_outside_is_refused) {
    static const example examples[] = {
        {"p[i - 1] = 1;", 0, LANG_MISMATCHES},
        {"p[i + n] = 1;", INT32_MAX, LANG_MISMATCHES},
        {"if (i < n) p[i + 1000] = 1;", 0, LANG_FITS},
        {"if (q[i]) p[i + 1000] = 1;", 0, LANG_FITS},
        {"if (q[i]) return; p[i + 1000] = 1;", 0, LANG_FITS},
        {"if (i * i < n) p[i * 10] = 1;", 100, LANG_FITS},
        {"if (i % 2 == 0) p[i + 1] = 1;", 0, LANG_FITS},
        {"if (i != 99) p[i + 1] = 1;", 0, LANG_FITS},
        {"if ((uint)(i - 1) < n) p[i - 1] = 1;", 100, LANG_FITS},
        {"p[(uchar)(i + n)] = 1;", 256, LANG_FITS},
        {"p[(i + n) & 63] = 1;", 1000, LANG_FITS},
        {"for (int k = 0; k < n; k++) { if (k == 100) break; p[k] = 1; }", 1000, LANG_FITS},
        {"for (int k = 0; k < n; k++) { p[k] = 1; if (q[k]) return; }", 1000, LANG_FITS},
        {"for (int k = 0; k < n && q[k]; k++) p[k] = 1;", 1000, LANG_FITS},
        {"for (int k = 0; k != n; k++) p[k] = 1;", 100, LANG_FITS},
        {"for (int k = 0; k < 100 || k > 200; k++) p[k] = 1;", 0, LANG_FITS},
        {"for (int k = 0; k % 101 < 100; k++) p[k] = 1;", 0, LANG_FITS},
        {"for (int k = 0; k > n; k++) p[k] = 1;", 5, LANG_FITS},
        {"for (uint k = 99; k < 100; k--) p[k] = 1;", 0, LANG_FITS},
        {"for (int k = 0; k < n; k++) { p[k] = 1; k += 999; }", 1000, LANG_FITS},
        {"for (int k = 0, j = 0; k < n; k++) { if (k % 10) continue; p[j] = 1; j++; }", 1000, LANG_FITS},
        {"int k = 0; do { p[k] = 1; k++; } while (k < n);", 100, LANG_FITS},
        {"int k = 1000; for (int j = 0; j < n; j++) k = j; p[k] = 1;", 5, LANG_FITS},
        {"int k = 1000, *at = &k; *at = 0; p[k] = 1;", 0, LANG_FITS},
        {"s.count = 0; p[s.count] = 1;", 1000, LANG_FITS},
        {"p[search(i + 1) + 1] = 1;", 0, LANG_FITS},
        {"if (n) goto end; p[1000] = 1; end:;", 1, LANG_FITS},
        {"global int *end = p + 1000; *q = end - p + sizeof p[1000]; prefetch(end, 1);", 0, LANG_FITS},
    };
    check_verdicts(examples, COUNT_OF(examples), words(SLC_WRITE, 100));
}

TEST(the_gaps_of_a_tile_are_outside_it) {
    static const example examples[] = {{"p[i] = 1;", 0, LANG_MISMATCHES},
                                       {"p[get_group_id(0) * n + get_local_id(0)] = 1;", 16, LANG_FITS},
                                       {"p[get_group_id(0) * n + get_local_id(0)] = 1;", 15, LANG_MISMATCHES}};
    check_verdicts(examples, COUNT_OF(examples),
                   (lang_range){.access = SLC_WRITE, .size = 40, .rows = 10, .pitch = 64});
}

TEST(a_cast_to_a_wider_type_needs_its_alignment) {
    static const example examples[] = {{"((global int4 *)p)[i] = 1;", 0, LANG_MISUSES},
                                       {"((global int4 *)(p + n))[i] = 1;", 3, LANG_FITS},
                                       {"if (n) ((global int4 *)p)[i] = 1;", 0, LANG_FITS},
                                       {"((global squeezed *)p)[i].word = 1;", 0, LANG_FITS},
                                       {"vstore4(1, i, p);", 0, LANG_FITS}};
    check_verdicts(examples, COUNT_OF(examples),
                   (lang_range){.access = SLC_WRITE, .start = 4, .size = 4000, .rows = 1});
}

TEST(bound_offsets_are_affine_and_exact_where_nothing_wraps) {
    lang_launch launch = launch_of(kernel_with("for (int k = 0; k < 8; k++) q[i * n + k + 1] = p[i * i];"), 8);
    const lang_summary *summary = launch.kernel->summary;
    lang_affine *values = test_memory(summary->term_count * sizeof *values);
    CHECK_EQ(summary->access_count, 2);
    const lang_affine *read = &values[summary->accesses[0].offset], *written = &values[summary->accesses[1].offset];
    lang_box box = lang_whole_box(&launch);
    lang_bind(&launch, &box, values);
    CHECK_EQ(written->quality, LANG_MAY_WRAP);
    box.high[AXIS_LOOP] = 7;
    lang_bind(&launch, &box, values);
    CHECK_EQ(read->quality, LANG_NOT_AFFINE);
    CHECK_EQ(written->quality, LANG_EXACT);
    CHECK_EQ(written->axes, 1 << AXIS_GROUP | 1 << AXIS_LOOP);
    CHECK(written->constant == 4 && written->slope[AXIS_GROUP] == 32 && written->slope[AXIS_LOOP] == 4);
    CHECK_EQ(values[summary->accesses[1].guard].constant, true);
}

TEST(calls_that_multiply_are_summarized_soundly_in_bounded_time) {
    text *source = new_text();
    text_add(source, "void f0(global int *p, int n) { if (n == 7) *p = 1; }\n");
    for (int i = 1; i < 60; i++)
        text_format(source, "void f%d(global int *p, int n) { f%d(p, 0); f%d(p, n); }\n", i, i - 1, i - 1);
    text_add(source, "kernel void k(global int *p, global int *q, int n) { f59(p, n); n = *q; }");
    const lang_parameter *found = lang_kernel_at(compiled(text_string(source)), 0)->parameters;
    CHECK(found[0].is_written && !found[1].is_written);
}
