#include "differential/probe.h"

#include <float.h>
#include <math.h>

enum { EDGE_COUNT = 40, LANES = 2400 /* a multiple of every width */, BATCH = 96 };
static const unsigned WIDTHS[] = {1, 2, 3, 4, 8, 16};

/* ---- Types ---- */

const char *const SCALAR_NAMES[] = {"",     "char", "uchar", "short", "ushort", "int",
                                    "uint", "long", "ulong", "half",  "float",  "double"};

size_t scalar_size(scalar type) { return type >= HALF ? 2u << (type - HALF) : 1u << (type - CHAR) / 2; }
bool scalar_is_signed(scalar type) { return type >= HALF || (type - CHAR) % 2 == 0; }
scalar integer_like(scalar type, bool is_signed) { return CHAR + 2 * __builtin_ctz(scalar_size(type)) + !is_signed; }

static scalar resolve(int given, scalar type, unsigned width) {
    switch (given) {
    case SAME: return type;
    case AS_SIGNED: return integer_like(type, true);
    case AS_UNSIGNED: return integer_like(type, false);
    case WIDER: return type + 2;
    case TRUTH: return width == 1 ? INT : integer_like(type, true);
    default: return given;
    }
}

/* Of the reals, from half: digits, the least and greatest exponents as float.h counts them. */
static const struct {
    int digits, least, most;
} FORMATS[] = {{11, -13, 16}, {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP}, {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP}};

static double epsilon_of(scalar type) { return ldexp(1, 1 - FORMATS[type - HALF].digits); }

static double half_value(uint64_t bits) {
    int field = bits >> 10 & 31, fraction = bits & 1023;
    double size = field == 31 ? fraction ? NAN : INFINITY
                  : field     ? ldexp(1024 + fraction, field - 25)
                              : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* The first half that is no smaller in size. */
static uint64_t half_bits(double value) {
    uint64_t bits = 0;
    for (uint64_t step = 0x4000; step; step /= 2)
        if (half_value(bits + step - 1) < fabs(value)) bits += step;
    return isnan(value) ? 0x7e00 : bits | (signbit(value) ? 0x8000 : 0);
}

static long double load(scalar type, const void *array, size_t index) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {0};
    size_t size = scalar_size(type), unused = 64 - 8 * size;
    memcpy(&value, (const char *)array + index * size, size);
    if (type == HALF) return half_value(value.bits);
    if (type >= FLOAT) return type == FLOAT ? value.f32 : value.f64;
    return scalar_is_signed(type) ? (long double)((int64_t)(value.bits << unused) >> unused) : value.bits;
}

/* ---- Operands ---- */

static uint64_t integer_edge(scalar type, size_t index) {
    uint64_t top = (uint64_t)1 << (8 * scalar_size(type) - 1);
    // clang-format off
    const uint64_t edges[EDGE_COUNT] = {
        0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, -1, -2, -3, -8, top, top + 1, top - 1, top - 2, top / 2,
        0x5555555555555555, 0xaaaaaaaaaaaaaaaa, 127, 128, 255, 256, -128, -129, 32767, 32768, 65536, -32769,
        0x7fffff, 0x1000001, 0x7fffffff, 0xffffffff, 0x100000000, 0x20000000000001};
    // clang-format on
    return edges[index];
}

static double real_edge(scalar type, size_t index) {
    bool single = type == FLOAT;
    double epsilon = epsilon_of(type), least = ldexp(0.5, FORMATS[type - HALF].least);
    double most = ldexp(1 - epsilon / 2, FORMATS[type - HALF].most);
    // clang-format off
    const double edges[EDGE_COUNT] = {
        0, -0., 1, -1, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, 2, 3, -3, INFINITY, -INFINITY, NAN, most, -most, least, -least,
        least * epsilon, 1 + epsilon, 1 - epsilon / 2, 0.5 - epsilon / 4, 1 / epsilon + 1, M_PI, M_PI_2, 127.5, -128.5,
        255.5, 65535.5, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64, single ? 88.7 : 709.7, single ? -100 : -740, 1e-5, -1e9};
    // clang-format on
    return edges[index];
}

static uint64_t real_bits(scalar type, double value) {
    if (type == HALF) return half_bits(value);
    uint64_t bits = 0;
    memcpy(&bits, type == FLOAT ? (void *)&(float){(float)value} : &value, scalar_size(type));
    return bits;
}

static uint64_t operand_bits(scalar type, operands values, size_t which, size_t index, uint64_t *random) {
    uint64_t bits = job_random(random), choice = job_random(random);
    double share = (double)(bits >> 11) * 0x1p-53, sign = choice & 64 && values != POSITIVE ? -1 : 1;
    size_t first = index % EDGE_COUNT, second = index / EDGE_COUNT;
    size_t edge = which == 0 ? first : which == 1 ? second : (7 * first + 3 * second) % EDGE_COUNT;
    if (values != EDGES)
        return type < HALF ? (uint64_t)(int)(sign * (1 + 7 * share)) : real_bits(type, sign * (0.125 + 7.875 * share));
    if (second < EDGE_COUNT) return type < HALF ? integer_edge(type, edge) : real_bits(type, real_edge(type, edge));
    if (type < HALF) return choice & 128 ? bits : (uint64_t)((int64_t)bits >> choice % 64);
    if (choice % 4) return real_bits(type, sign * share * pow(16, (double)(choice % 4) - 1));
    return isnan(load(type, &bits, 0)) ? 0 : bits; /* signalling NaNs need not be told from quiet ones */
}

/* ---- Batches ---- */

typedef struct instance {
    probe what;
    char expression[256];
    scalar types[3], result;
    unsigned width;
    size_t inputs[3], output; /* offsets */
} instance;

static instance batch[BATCH];
static size_t batch_count;
static const char *batch_inputs;
static size_t seen, turn; /* the case's probes and choices of width so far */

static void spell(instance *to, const char *expression) {
    scalar type = to->types[0];
    FILE *out = fmemopen(to->expression, sizeof to->expression, "w");
    CHECK(out);
    for (const char *c = expression; *c; c++)
        if (*c == '#')
            fprintf(out, "%.0u", to->width > 1 ? to->width : 0);
        else if (*c == '@')
            c++, fputs(SCALAR_NAMES[*c == 'T' ? type : integer_like(type, *c == 'I')], out);
        else
            fputc(*c, out);
    CHECK_EQ(fclose(out), 0);
}

/* Lays out each array of operands that the batch uses, once. Returns their total size; `to` may be NULL. */
static size_t lay_out_inputs(char *to) {
    size_t placed[POSITIVE + 1][SCALAR_END][3] = {{{0}}}, size = 0;
    for (instance *it = batch; it < batch + batch_count; it++)
        for (size_t which = 0; which < 3; which++) {
            scalar type = it->types[which];
            size_t *end = &placed[it->what.values][type][which], lane_size = scalar_size(type);
            uint64_t random = test_seed() << 16 | type << 8 | which;
            for (size_t i = 0; to && !*end && i < LANES; i++)
                memcpy(to + size + i * lane_size, &(uint64_t){operand_bits(type, it->what.values, which, i, &random)},
                       lane_size);
            if (!*end) *end = size += LANES * lane_size;
            it->inputs[which] = *end - LANES * lane_size;
        }
    return size;
}

static void write_probe(FILE *out, const instance *it) {
    const char *width = it->width > 1 ? test_format("%u", it->width) : "", *result = SCALAR_NAMES[it->result];
    fputs("    {\n", out);
    for (int which = 0; which < 3; which++) {
        const char *type = SCALAR_NAMES[it->types[which]];
        char *array = test_format("(global const %s *)(in + %zu)", type, it->inputs[which]), name = (char)('a' + which);
        if (*width)
            fprintf(out, "        %s%s %c = vload%s(i, %s); %s s%c = %c.y;\n", type, width, name, width, array, type,
                    name, name);
        else
            fprintf(out, "        %s %c = (%s)[i], s%c = %c;\n", type, name, array, name, name);
    }
    fprintf(out, "        %s%s p; int%s q; %s%s r = %s;\n", SCALAR_NAMES[it->types[0]], width, width, result, width,
            it->expression);
    if (*width)
        fprintf(out, "        vstore%s(r, i, (global %s *)(out + %zu));\n    }\n", width, result, it->output);
    else
        fprintf(out, "        ((global %s *)(out + %zu))[i] = r;\n    }\n", result, it->output);
}

static job *make_job(uint32_t *output) {
    char *source;
    size_t size, input_size = lay_out_inputs(NULL), output_size = 0;
    unsigned used = 0;
    FILE *out = open_memstream(&source, &size);
    CHECK(out);
    fputs("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT OFF\n", out);
    fputs("#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n", out);
    for (size_t i = 0; i < batch_count; i++) used |= 1u << batch[i].width;
    for (const unsigned *width = WIDTHS; width < WIDTHS + COUNT_OF(WIDTHS); width++) {
        if (!(used >> *width & 1)) continue;
        fprintf(out,
                "kernel void width%u(global const char *in, global char *out) {\n    size_t i = get_global_id(0);\n",
                *width);
        for (instance *it = batch; it < batch + batch_count; it++) {
            if (it->width != *width) continue;
            it->output = output_size;
            output_size += LANES * scalar_size(it->result);
            write_probe(out, it);
        }
        fputs("}\n", out);
    }
    CHECK_EQ(fclose(out), 0);
    job *work = job_create("probes.cl", source, "");
    free(source);
    uint32_t input;
    lay_out_inputs(job_buffer(work, input_size, &input));
    job_buffer(work, output_size, output);
    for (const unsigned *width = WIDTHS; width < WIDTHS + COUNT_OF(WIDTHS); width++)
        if (used >> *width & 1)
            job_launch(work, test_format("width%u", *width), slc_range1(LANES / *width),
                       JOB_ARGS(job_read(input), job_write(*output)));
    return work;
}

/* ---- Judging ---- */

/* In units of the last place of `right`. A result may overflow where the bound reaches past the largest number. */
static long double ulps_between(scalar type, long double found, long double right) {
    int digits = FORMATS[type - HALF].digits, least = FORMATS[type - HALF].least;
    long double beyond = ldexpl(1, FORMATS[type - HALF].most);
    if (isnan(found) || isnan(right)) return isnan(found) && isnan(right) ? 0 : INFINITY;
    if (isinf(right)) return found == right ? 0 : INFINITY;
    found = fminl(fmaxl(found, -beyond), beyond);
    right = fminl(fmaxl(right, -beyond), beyond);
    int exponent = right == 0 ? least : ilogbl(right) + 1;
    return ldexpl(fabsl(found - right), digits - (exponent < least ? least : exponent));
}

static bool is_right(const instance *it, const lane *in, long double found, long double reference) {
    const probe *what = &it->what;
    bool same = found == reference ? signbit(found) == signbit(reference) : isnan(found) && isnan(reference);
    if (same && built_ins_are_borrowed()) return true;
    long double right = what->truth ? what->truth(in) : reference;
    if (it->result < HALF) return found == right;
    if (found == 0 && right == 0) return what->any_zero || !signbit(found) == !signbit(right);
    if (fabsl(found - right) <= what->slack * epsilon_of(it->result)) return true;
    /* A half is the nearest to a float that is within its own bound. */
    if (it->result == HALF && what->truth && what->ulps[0])
        return ulps_between(HALF, found, right) <= 0.5 + ldexp(what->ulps[0], 11 - FLT_MANT_DIG);
    return ulps_between(it->result, found, right) <= what->ulps[it->result == DOUBLE] * (what->truth ? 1 : 2);
}

static const char *probe_differs(const void *part, const outcome *ours, const outcome *theirs) {
    const instance *it = part;
    const char *inputs = batch_inputs;
    size_t compared = 0, wrong = 0;
    char first[512];
    for (size_t i = 0; i < LANES; i++) {
        lane in = {load(it->types[0], inputs + it->inputs[0], i), load(it->types[1], inputs + it->inputs[1], i),
                   load(it->types[2], inputs + it->inputs[2], i), it->types[0], it->result};
        if (it->what.is_defined && !it->what.is_defined(&in)) continue;
        long double found = load(it->result, (const char *)ours->bytes + it->output, i);
        long double reference = load(it->result, (const char *)theirs->bytes + it->output, i);
        compared++;
        if (!is_right(it, &in, found, reference) && !wrong++)
            snprintf(first, sizeof first, "a = %.20Lg, b = %.20Lg, c = %.20Lg gives %.20Lg, not %.20Lg", in.a, in.b,
                     in.c, found, it->what.truth ? it->what.truth(&in) : reference);
    }
    if (compared < EDGE_COUNT) FAIL("%s is defined on only %zu operands", it->expression, compared);
    if (!wrong) return NULL;
    return test_format("%s on %s%.0u, in %zu of %zu lanes: %s", it->expression, SCALAR_NAMES[it->types[0]],
                       it->width > 1 ? it->width : 0, wrong, compared, first);
}

static void run_batch(void) {
    uint32_t output;
    if (!batch_count) return;
    job *work = make_job(&output);
    size_t count = batch_count;
    batch_count = 0;
    batch_inputs = work->contents[0];
    comparison *results = compare_job(work, output);
    for (size_t i = 0; i < count; i++) compare_part(results, probe_differs, &batch[i]);
}

/* ---- Choosing ---- */

static void add_instance(const probe *what, scalar type, unsigned width) {
    if (batch_count == BATCH) run_batch();
    instance *it = &batch[batch_count++];
    *it = (instance){*what, .types = {type, resolve(what->b, type, width), resolve(what->c, type, width)},
                     .result = resolve(what->result, type, width), .width = width};
    spell(it, what->expression);
}

static bool allows(const probe *what, unsigned width) { return !what->widths || what->widths >> width & 1; }

/* The next allowed width, in rotation over all probes; zero if `vector` leaves none. Compile time grows faster than
 * the width, so the widest come up seldom, and never in a quick run. */
static unsigned next_width(const probe *what, bool vector) {
    static const unsigned ROTATION[] = {1, 2, 3, 1, 4, 2, 8, 3, 4, 1, 2, 3, 4, 16, 1, 3, 2, 4, 8};
    for (size_t tries = 0; tries < COUNT_OF(ROTATION); tries++) {
        unsigned width = ROTATION[(test_seed() + turn++) % COUNT_OF(ROTATION)];
        if (allows(what, width) && (width > 1 || !vector) && (width <= 4 || whole_run)) return width;
    }
    return 0;
}

void add_probes(const probe *probes, size_t count, scalar first, scalar last, unsigned quick_stride) {
    bool every_width = getenv("SLUICE_TEST_EVERY_WIDTH");
    unsigned vector_stride = first == FLOAT && last == DOUBLE ? 2 : 4;
    for (const probe *what = probes; what < probes + count; what++) {
        uint64_t choice = job_random(&(uint64_t){(test_seed() << 32) + seen++});
        if (!whole_run && choice % quick_stride == 0)
            add_instance(what, first + (choice >> 32) % (last - first + 1), next_width(what, false));
        for (scalar type = first; whole_run && type <= last; type++) {
            unsigned vector = (choice + type) % vector_stride == 0 || !allows(what, 1) ? next_width(what, true) : 0;
            for (const unsigned *width = WIDTHS; width < WIDTHS + COUNT_OF(WIDTHS); width++)
                if (allows(what, *width) && (every_width || *width == 1 || *width == vector))
                    add_instance(what, type, *width);
        }
    }
}

void finish_probes(void) {
    seen = turn = 0;
    run_batch();
    require_no_differences();
}
