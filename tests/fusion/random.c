/* Random chains of random kernels give the bits of separate launches. Most launches of a chain are alike, so that they
 * can be fused, and the rest differ in one thing that may or may not forbid it. So do the patches between turns.
 *
 * SLUICE_TEST_SEED picks the kernels and the chains, and SLUICE_TEST_CHAINS how many there are. */
#include "rig.h"

#define ID "int i = get_global_id(0); "
#define XY "int x = get_global_id(0), y = get_global_id(1), pitch = 24 * stride, i = y * pitch + x; "
#define OWN "out[i] = value(a[i], b[i], c, i);"
#define FROM(index) "out[i] = value(a[" index "], b[i], c, i);"
#define GRID_STRIDE "for (int i = get_global_id(0); i < n; i += get_global_size(0)) "

/* One that `is_own` reads only the elements that it writes, and so may work in place. */
static const struct form {
    const char *body;
    bool is_own, has_rows, needs_group;
} FORMS[] = {
    {.body = "size_t i = get_global_id(0); " OWN, .is_own = true},
    {.body = ID "if (i >= n) return; " OWN, .is_own = true},
    {.body = GRID_STRIDE OWN, .is_own = true},
    {.body =
         "for (long i = get_local_size(0) * get_group_id(0) + get_local_id(0); i < n; i += get_global_size(0)) " OWN,
     .is_own = true,
     .needs_group = true},
    {.body = "int i = get_global_id(0) * stride; if (i < n) " OWN, .is_own = true},
    {.body = "for (int j = 0; j < stride; j++) { int i = get_global_id(0) * stride + j; " OWN " }", .is_own = true},
    {.body = ID "float4 v = vload4(i, a); v.y = value(v.x, b[4 * i + 3], c, i); vstore4(v.wzyx, i, out);",
     .is_own = true},
    {.body = XY "if (x < pitch && i < n) " OWN, .is_own = true, .has_rows = true},
    {.body = XY "if (x < pitch + shift) out[y * get_global_size(0) + x] = value(a[i], c, c, i);", .has_rows = true},
    {.body = ID FROM("i + shift")},
    {.body = GRID_STRIDE FROM("i + shift")},
    {.body = ID "if (i < n) " FROM("n - 1 - i")},
    {.body = ID "if (i < shift || i >= n) return; " FROM("i - shift")},
    {.body = ID FROM("i * 7 % n")},
    {.body = ID FROM("(uchar)i")},
    {.body = ID "float s = 0; for (int j = 0; j <= shift % 4; j++) s += a[i * stride + j] / 4; out[i * stride] = "
                "value(s, c, c, i);"},
    {.body = ID "out[i] = value(((global const ushort *)a)[i * stride] / 65536.0f, b[i], c, i);"},
    {.body = ID
     "float s = 0; for (int j = i; j < n; j += get_global_size(0) + 32 * (stride - 1)) s += a[j] / 16; out[i] = s;"},
    {.body = ID
     "float s = work_group_reduce_add(value(a[i], b[i], c, i)); if (!get_local_id(0)) out[get_group_id(0)] = s / 512;",
     .needs_group = true},
    {.body =
         ID "float s = 0; for (int j = get_local_id(0); j < n / 16; j += get_local_size(0)) s += a[j + i % 64] / 512;"
            "s = work_group_reduce_max(s); if (get_local_id(0) == shift % 2) out[get_group_id(0) * stride] = s;",
     .needs_group = true},
    {.body = ID "local float all[512]; int l = get_local_id(0), count = min(n / 16, (int)get_local_size(0));"
                "if (l >= count) return; all[l] = a[i]; barrier(CLK_LOCAL_MEM_FENCE);"
                "out[i] = value(all[count - 1 - l], b[i], c, i);",
     .needs_group = true}};
enum { FORM_COUNT = COUNT_OF(FORMS), OWN_FORMS = 8, GROUP_FORMS = 3 /* the last */, TURNS = 8, MOST_DRAFTS = 10 };

static uint64_t state;
static uint32_t draw(uint32_t bound) { return next_random(&state, bound); }

/* ---- Kernels ---- */

/* Products and sums that a compiler may contract in several ways. `bound` receives its greatest size. */
static const char *expression(int depth, double *bound) {
    static const char *const LEAVES[] = {"x", "y", "x", "c", "t", "0.37f", "(i * 0.0001f)", "sin(y)"};
    double left, right;
    *bound = 1;
    if (!depth) return LEAVES[draw(COUNT_OF(LEAVES))];
    const char *a = expression(depth - 1, &left), *b = expression((int)draw((uint32_t)depth), &right);
    if (draw(2)) {
        const char *first = a;
        a = b, b = first;
    }
    uint32_t kind = draw(9);
    *bound = kind < 4 ? left * right : left + right;
    return kind == 8 ? test_format("(x > y ? %s : %s)", a, b) : test_format("(%s %c %s)", a, "****++--"[kind], b);
}

/* Values stay between -1 and 1. Each starts by adding to what it loads, and ends in a product. */
static slc_kernel *make_kernel(const struct form *of) {
    double bound;
    const char *value = expression(3, &bound);
    const char *source =
        test_format("%sfloat value(float x, float y, float c, int i) {\n"
                    "    float t = %s;\n    return (x + %s) * %ff;\n}\n" KERNEL("k") " { %s }",
                    rounding_pragma(), draw(2) ? "x * y" : "c * y", value, 0.999 / (bound + 1), of->body);
    return kernel_of(new_program(source), "k");
}

/* ---- Chains ---- */

typedef struct draft {
    int form;
    size_t items, group, offset;
    call made;
} draft;

static slc_kernel *form_kernels[FORM_COUNT];

static bool races(const draft *of, operand read) {
    return read.array == of->made.out.array &&
           (of->made.discards || !FORMS[of->form].is_own || read.first != of->made.out.first);
}

/* Makes it a launch that has one right result. */
static const call *finish(draft *of) {
    const struct form *form = &FORMS[of->form];
    call *made = &of->made;
    while (races(of, made->a)) made->a.array = (int)draw(ARRAYS);
    while (races(of, made->b)) made->b.array = (int)draw(ARRAYS);
    made->kernel = form_kernels[of->form];
    made->range = form->has_rows ? slc_range2(128, of->items / 32) : slc_range1(of->items);
    if (form->needs_group)
        made->range.group[0] = of->items % of->group && of->items <= 512 ? of->items
                               : of->items % of->group                   ? 32
                                                                         : of->group;
    if (!form->has_rows) made->range.offset[0] = of->offset;
    return made;
}

/* A plan's patch cannot change the kernel or the group. */
static void vary(draft *of, bool is_patch) {
    static const int SHIFTS[] = {0, 1, 2, 3, 64, 255, 256};
    operand *operands[] = {&of->made.a, &of->made.b, &of->made.out};
    switch (draw(is_patch ? 8 : 13)) {
    case 0:
        if (!is_patch || of->items % of->group == 0) of->items = 128 + 128 * (size_t)draw(4) + (draw(3) ? 1024 : 0);
        break;
    case 1: of->offset = (size_t[]){0, 5, 64}[draw(3)]; break;
    case 2: of->made.n = 100 + (int)draw(5900); break;
    case 3: of->made.stride = 1 + (int)draw(4); break;
    case 4: of->made.shift = SHIFTS[draw(COUNT_OF(SHIFTS))]; break;
    case 5: operands[draw(3)]->first = 4 * (int)draw(3); break;
    case 6: operands[draw(3)]->array = (int)draw(ARRAYS); break;
    case 7: of->made.c = (float)draw(1000) / 1000; break;
    case 8: of->group = of->group == 32 ? 64 : 32; break;
    default: of->form = (int)draw(FORM_COUNT);
    }
}

/* Gives the percentage of launches that were fused. */
static uint64_t take_turns(rig *arrays, draft *drafts, size_t count) {
    call calls[MOST_DRAFTS];
    CHECK(count > 1 && count <= MOST_DRAFTS);
    for (size_t i = 0; i < count; i++) calls[i] = *finish(&drafts[i]);
    bool is_planned = draw(3);
    uint64_t fused = 0;
    rig_fill(arrays, state);
    if (is_planned) rig_record(arrays, calls, count);
    for (int turn = 0; turn < TURNS; turn++) {
        fused += (is_planned ? rig_replay : rig_run)(arrays, calls, count);
        if (!is_planned && turn < TURNS / 2) continue; /* until it is replayed */
        size_t index = draw((uint32_t)count);
        draft changed = drafts[index];
        vary(&changed, true);
        calls[index] = *finish(&changed);
        if (is_planned) rig_patch(arrays, index, &calls[index]);
    }
    return 100 * fused / (count * TURNS);
}

/* It reads what the one before it wrote. */
static draft next_draft(draft *usual) {
    usual->made.a = usual->made.out;
    usual->made.b.array = (int)draw(ARRAYS);
    usual->made.out.array = (int)draw(ARRAYS);
    draft next = *usual;
    if (usual->form < 4) next.form = (int)draw(4);
    if (!draw(3)) vary(&next, false);
    return next;
}

static uint64_t run_chain(rig *arrays) {
    draft usual = {(int)draw(OWN_FORMS), ITEMS, 32, 0, {.n = 4000, .stride = 1, .c = 0.6F}}, drafts[MOST_DRAFTS];
    size_t count = 2 + draw(MOST_DRAFTS - 1);
    for (int i = 0; i < 4; i++) vary(&usual, true);
    for (size_t i = 0; i < count; i++) drafts[i] = next_draft(&usual);
    return take_turns(arrays, drafts, count);
}

/* A few launches, then one by groups, and then some with a work-item for each of those. If the range is small, it is
 * one group. */
static uint64_t run_chain_with_tail(rig *arrays) {
    size_t items = draw(2) ? ITEMS : 100 + draw(400), head = draw(3), count = head + 2 + draw(2);
    draft usual = {0, items, items == ITEMS ? 32 : 512, 0, {.n = 4000, .stride = 1, .c = 0.6F}}, drafts[MOST_DRAFTS];
    for (size_t i = 0; i < count; i++) {
        usual.form = i == head ? FORM_COUNT - 1 - (int)draw(GROUP_FORMS) : 0;
        if (i == head + 1 && items == ITEMS) usual.items /= usual.group;
        drafts[i] = next_draft(&usual);
    }
    return take_turns(arrays, drafts, count);
}

/* Each launch writes a whole array, which it mostly discards. Unless there is a plan, that is a new one. */
static void run_chain_of_temporaries(rig *arrays) {
    static const int BY_ELEMENT[] = {0, 0, 1, 2, 3, 5, 11, 13}, BY_FOUR[] = {5, 5, 6, 6, 2};
    bool is_by_four = draw(2), is_planned = !arrays->has_pointers && draw(2), is_strided = !draw(4);
    call calls[10];
    size_t count = 2 + draw(COUNT_OF(calls) - 1);
    for (size_t i = 0; i < count; i++) {
        draft next = {is_by_four ? BY_FOUR[draw(COUNT_OF(BY_FOUR))] : BY_ELEMENT[draw(COUNT_OF(BY_ELEMENT))],
                      is_by_four ? FLOATS / 4 : FLOATS,
                      32,
                      0,
                      {.n = FLOATS, .stride = is_by_four ? 4 : 1, .c = 0.6F}};
        if (is_strided) next.form = 2 + (int)draw(2), next.items = ITEMS;
        next.made.a.array = i ? calls[i - 1].out.array : 0;
        next.made.b.array = (int)draw(ARRAYS);
        next.made.out.array = (int)draw(ARRAYS);
        *(is_planned ? &next.made.discards : &next.made.renews) = draw(5);
        calls[i] = *finish(&next);
    }
    rig_fill(arrays, state);
    if (is_planned) rig_record(arrays, calls, count);
    for (int turn = 0; turn < TURNS; turn++) {
        (is_planned ? rig_replay : rig_run)(arrays, calls, count);
        size_t index = draw(COUNT_OF(calls));
        int other = (int)draw(ARRAYS);
        if (!is_planned || index >= count || other == calls[index].out.array) continue;
        calls[index].b.array = other;
        rig_patch(arrays, index, &calls[index]);
    }
}

static uint64_t setting(const char *variable, uint64_t otherwise) {
    const char *given = getenv(variable);
    return given ? strtoull(given, NULL, 10) : otherwise;
}

DEVICE_TEST(random_chains_give_the_bits_of_separate_launches) {
    set_up_fusing("2");
    uint64_t seed = state = setting("SLUICE_TEST_SEED", 1), percent = 0;
    uint64_t chains = setting("SLUICE_TEST_CHAINS", on_backend("cuda") ? 20 : on_backend("cpu") ? 400 : 60);
    printf("seed %llu\n", (unsigned long long)seed);
    for (size_t i = 0; i < FORM_COUNT; i++) form_kernels[i] = make_kernel(&FORMS[i]);
    rig *rigs[] = {new_rig(false), new_rig(true)};
    for (uint64_t i = 0; i < chains; i++) percent += (draw(3) ? run_chain : run_chain_with_tail)(rigs[draw(2)]);
    for (uint64_t i = 0; i < chains / 2; i++) run_chain_of_temporaries(rigs[i % 2]);
    printf("%llu%% of the launches of %llu chains were fused\n", (unsigned long long)(percent / chains),
           (unsigned long long)chains);
    CHECK_GT(percent / chains, 10);
}
