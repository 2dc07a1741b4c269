/* Expands the grammar. Each placeholder draws from a random stream of its own, seeded by its parent's, so replacing one
 * part of a kernel leaves the rest as it was. Shrinking depends on that. */
#include "random_kernels/generate.h"

#include "kernels/job.h"
#include "random_kernels/grammar.h"
#include "support/test.h"

#include <ctype.h>

enum { STATEMENT_DEPTH = 2, EXPRESSION_DEPTH = 2, MAX_OBJECTS = 64 };

const char kernel_preamble[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n"
    "#define FACTOR(type, x) (clamp(trunc((x) * 4), (type)-512, (type)512) * (type)0.25f)\n"
    "#define STIR(x) x = (x ^ x >> 15) * 0x2c1b3c6d, x = (x ^ x >> 12) * 0x297a2d39\n"
    "#define MIX(x) sum = sum * 33 + (uint)(x) + (sizeof(x) > 4 ? (uint)((ulong)(x) >> 32) : 0)\n"
    "#define MIX4(x) MIX((x)[0]); MIX((x)[1]); MIX((x)[2]); MIX((x)[3])\n"
    "#define MIX_STRUCT(x) MIX((x).b ^ (x).inner.a); MIX4((x).t)\n";

/* Each signed type is followed by its unsigned form. */
static const char *const INTEGERS[] = {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"};
enum { INT = 4, UINT, LONG, ULONG };

typedef struct buffer {
    FILE *file;
    char *text;
    size_t size;
} buffer;

/* A function, or the program. */
typedef struct scope {
    buffer declarations;
    bool is_declared[MAX_OBJECTS];
    uint64_t seed;
} scope;

typedef struct generator {
    recipe from;
    slc_range range;
    unsigned features, a, b, element, lanes;
    uint64_t omitted; /* a bit for each of optional_objects */
    const char *real;
    char suffix[48];
    scope program;
    unsigned numbers; /* handed out for # */
    choice_list statements, expressions;
} generator;

/* Where a text is being expanded. */
typedef struct place {
    FILE *out;
    scope *function;
    uint64_t random;
    unsigned allowed; /* the features and circumstances that hold here */
    unsigned type, number, counter, label;
    int statement_depth, expression_depth; /* left */
} place;

static void expand(generator *g, const char *text, place at);

static unsigned below(uint64_t *random, size_t bound) { return job_random(random) % bound; }
#define PICK(random, choices) (choices)[below(random, COUNT_OF(choices))]

/* 64-bit lanes take the C compilers several times as long, so they are drawn less often. */
static unsigned pick_integer(uint64_t *random) {
    static const unsigned CHOICES[] = {0,   0,   1,   1,    2,    2,    3,    3,    INT,  INT,
                                       INT, INT, INT, UINT, UINT, UINT, UINT, UINT, LONG, ULONG};
    return PICK(random, CHOICES);
}

static void buffer_open(buffer *b) { CHECK((b->file = open_memstream(&b->text, &b->size))); }

static void buffer_move(buffer *b, FILE *to) {
    CHECK_EQ(fclose(b->file), 0);
    fputs(b->text, to);
    free(b->text);
}

/* Whether the choice is to take its simplest form. If not, it is noted as one that could. */
static bool is_simplified(generator *g, uint64_t id, choice_list *remaining) {
    for (size_t i = 0; g->from.simplified && i < g->from.simplified->count; i++)
        if (g->from.simplified->ids[i] == id) return true;
    if (remaining->count < MAX_CHOICES / 2) remaining->ids[remaining->count++] = id;
    return false;
}

/* ---- Symbols and objects ---- */

static const symbol *find_symbol(const char *name) {
    const symbol *const tables[] = {expression_symbols, statement_symbols};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const symbol *s = tables[i]; s->name; s++)
            if (strcmp(s->name, name) == 0) return s;
    return NULL;
}

static bool mentions_omitted(const generator *g, const char *text) {
    for (const char *at = text; (at = strchr(at, '@')); at++)
        for (size_t i = 0; optional_objects[i]; i++) {
            size_t length = strlen(optional_objects[i]);
            if (g->omitted >> i & 1 && !strncmp(at, optional_objects[i], length) && !isalpha((unsigned char)at[length]))
                return true;
        }
    return false;
}

static const rule *pick_rule(const generator *g, const rule *rules, unsigned allowed, uint64_t *random) {
    const rule *picked = rules;
    unsigned total = 0;
    for (const rule *r = rules; r->text; r++) {
        if (!r->weight || r->needs & ~allowed || mentions_omitted(g, r->text)) continue;
        total += r->weight;
        if (below(random, total) < r->weight) picked = r;
    }
    return picked;
}

static void expand_symbol(generator *g, const symbol *s, place at) {
    uint64_t id = at.random;
    int *depth = s->kind == STATEMENT ? &at.statement_depth : &at.expression_depth;
    if (s->kind == STATEMENT) at.expression_depth = 1 + (int)below(&at.random, EXPRESSION_DEPTH);
    if (s->type == 'x') at.type = pick_integer(&at.random);
    if (s->type == 'i') at.type = UINT;
    if (s->type == 'A' || s->type == 'B') at.type = s->type == 'A' ? g->a : g->b;
    if (s->type == 'E') at.type = g->element;
    if (s->gains & HAS_COUNTER) at.counter = at.number;
    if (s->gains & MAY_GOTO) at.label = at.number;
    at.allowed = (at.allowed & ~s->loses) | s->gains;

    const rule *picked = pick_rule(g, s->rules, at.allowed | (*depth > 0 ? DEEP : 0), &at.random);
    if (picked != s->rules && is_simplified(g, id, s->kind == STATEMENT ? &g->statements : &g->expressions))
        picked = s->rules;
    if (picked->needs & DEEP) --*depth;
    if (strchr(picked->text, '#')) at.number = ++g->numbers;
    expand(g, picked->text, at);
}

static size_t find_object(const char *name) {
    for (size_t i = 0; i < MAX_OBJECTS && objects[i].name; i++)
        if (strcmp(objects[i].name, name) == 0) return i;
    FAIL("the grammar has no object @%s", name);
}

static void mention_object(generator *g, const char *name, place at) {
    size_t index = find_object(name);
    scope *home = objects[index].scope == IN_PROGRAM ? &g->program : at.function;
    fprintf(at.out, "%s%s", name, home == &g->program ? g->suffix : "");
    if (home->is_declared[index]) return;
    home->is_declared[index] = true;
    /* The objects that this one mentions reach the scope first. */
    buffer declaration;
    buffer_open(&declaration);
    expand(g, objects[index].declaration,
           (place){.out = declaration.file, .function = home, .random = job_hash(home->seed, name, strlen(name))});
    fputc('\n', home->declarations.file);
    buffer_move(&declaration, home->declarations.file);
}

/* Declarations, statements, and then code that sums up objects in `sum`. Most functions leave some out: a compiler
 * drops the stores to an object only if it sees no read of it, and emitted code may have hidden the reads. */
static void write_body(generator *g, const char *statements, place at) {
    FILE *out = at.out;
    scope function = {.seed = job_random(&at.random)};
    buffer code;
    buffer_open(&function.declarations);
    buffer_open(&code);
    if (at.allowed & IN_HELPER) function.is_declared[find_object("p")] = function.is_declared[find_object("c")] = true;
    at.out = code.file;
    at.function = &function;
    expand(g, statements, at);
    fputs("\nuint sum = 1;", at.out);
    unsigned left_out = below(&at.random, 3); /* in three, of the objects that a pointer may reach */
    for (size_t i = 0; objects[i].name; i++) {
        at.random = job_hash(~function.seed, objects[i].name, strlen(objects[i].name));
        if (!function.is_declared[i] || !objects[i].checksum) continue;
        bool is_pointee = g->features & POINTERS && objects[i].scope == POINTED_TO;
        if ((is_pointee && at.random % 3 < left_out) || is_simplified(g, at.random, &g->statements)) continue;
        fputc('\n', at.out);
        expand(g, objects[i].checksum, at);
    }
    buffer_move(&function.declarations, out);
    buffer_move(&code, out);
}

/* ---- Words that are filled in ---- */

static bool write_type(const generator *g, char letter, place at) {
    switch (letter) {
    case 'A': return fputs(INTEGERS[g->a], at.out), true;
    case 'B': return fputs(INTEGERS[g->b], at.out), true;
    case 'E': return fputs(INTEGERS[g->element], at.out), true;
    case 'F': return fputs(g->real, at.out), true;
    case 'N': return fprintf(at.out, "%u", g->lanes), true;
    case 'T': return fputs(INTEGERS[at.type], at.out), true;
    case 'U': return fprintf(at.out, "%s%u", INTEGERS[g->element | 1], g->lanes), true;
    case 'V': return fprintf(at.out, "%s%u", INTEGERS[g->element], g->lanes), true;
    case 'W': return fputs(INTEGERS[at.type >= LONG ? ULONG : UINT], at.out), true;
    default: return false;
    }
}

static void write_swizzle(unsigned count, unsigned from, place at) {
    fputc('s', at.out);
    while (count--) fprintf(at.out, "%x", below(&at.random, from));
}

/* `coordinate` and `extent` name work-item functions. */
static void write_linear_id(const generator *g, const char *coordinate, const char *extent, FILE *out) {
    for (size_t d = 0; d < g->range.dimensions; d++) {
        if (d) fprintf(out, " + %s(%zu) * (", extent, d - 1);
        fprintf(out, "%s(%zu)", coordinate, d);
        if (g->range.offset[d] && strstr(coordinate, "global")) fprintf(out, " - get_global_offset(%zu)", d);
    }
    for (size_t d = 1; d < g->range.dimensions; d++) fputc(')', out);
}

static void write_word(generator *g, const char *word, place at) {
    const size_t *group = g->range.group;
    if (!word[1] && write_type(g, *word, at)) return;
    if (strcmp(word, "n") == 0) {
        fprintf(at.out, "%u", below(&at.random, 16));
    } else if (strcmp(word, "counter") == 0) {
        fprintf(at.out, "k%u", at.counter);
    } else if (strcmp(word, "label") == 0) {
        fprintf(at.out, "label%u", at.label);
    } else if (strcmp(word, "groupsize") == 0) {
        fprintf(at.out, "%zu", group[0] * group[1] * group[2]);
    } else if (strcmp(word, "localid") == 0) {
        write_linear_id(g, "get_local_id", "get_local_size", at.out);
    } else if (strcmp(word, "lane") == 0) {
        write_swizzle(1, g->lanes, at);
    } else if (strcmp(word, "lanes") == 0 || strcmp(word, "lanesoffour") == 0) {
        write_swizzle(g->lanes, word[strlen("lanes")] ? 4 : g->lanes, at);
    } else if (strcmp(word, "twolanes") == 0) {
        unsigned first = below(&at.random, g->lanes);
        fprintf(at.out, "s%x%x", first, (first + 1 + below(&at.random, g->lanes - 1)) % g->lanes);
    } else if (strcmp(word, "starts") == 0) {
        for (unsigned i = 0; i < g->lanes; i++, job_random(&at.random))
            expand(g, i ? ", ($E)($start)" : "($E)($start)", at);
    } else if (strcmp(word, "mixlanes") == 0) {
        for (unsigned i = 0; i < g->lanes; i++) fprintf(at.out, "%sMIX(v.s%x);", i ? " " : "", i);
    } else if (strcmp(word, "statements") == 0) {
        for (unsigned i = 0; i < g->from.statements; i++, job_random(&at.random)) expand(g, "$statement", at);
    } else if (strcmp(word, "member") == 0) {
        if (g->features & VECTORS) expand(g, "$V v;", at);
    } else if (strcmp(word, "helperbody") == 0) {
        at.allowed = (g->features & ~BARRIERS) | IN_HELPER | MAY_RETURN;
        at.statement_depth = 1;
        write_body(g, "$statement$statement", at);
    } else {
        FAIL("the grammar has no symbol $%s", word);
    }
}

static void expand(generator *g, const char *text, place at) {
    while (*text) {
        char first = *text++, name[32] = "";
        size_t length = 0;
        if (first == '#') {
            fprintf(at.out, "%u", at.number);
        } else if (first != '$' && first != '@') {
            fputc(first, at.out);
        } else {
            while (isalpha((unsigned char)*text) || (first == '@' && *text == '_')) name[length++] = *text++;
            name[length] = 0;
            place inner = at;
            inner.random = job_random(&at.random);
            const symbol *s = find_symbol(name);
            if (first == '@')
                mention_object(g, name, inner);
            else if (s)
                expand_symbol(g, s, inner);
            else
                write_word(g, name, inner);
        }
    }
}

/* ---- Whole kernels ---- */

static void choose_features(generator *g, uint64_t *random) {
    static const struct {
        unsigned feature, percent;
    } ODDS[] = {{ARRAYS, 60},  {STRUCTS, 30}, {UNIONS, 15},  {POINTERS, 50},         {VECTORS, 25},
                {REALS, 20},   {HELPERS, 35}, {LOOPS, 60},   {SWITCHES, 20},         {GOTOS, 20},
                {GLOBALS, 35}, {GROUPS, 20},  {ATOMICS, 10}, {GROUPS | BARRIERS, 30}};
    static const unsigned LANES[] = {2, 2, 2, 3, 3, 2, 2, 4, 4, 4, 4, 4, 4, 8, 16};
    for (size_t i = 0; i < COUNT_OF(ODDS); i++)
        if (below(random, 100) < ODDS[i].percent) g->features |= ODDS[i].feature;
    if (!(g->features & BARRIERS) && below(random, 5) == 0) g->features |= ALONE | GROUPS;
    for (size_t i = 0; optional_objects[i]; i++) g->omitted |= (uint64_t)(below(random, 5) < 3) << i;
    g->a = pick_integer(random);
    g->b = pick_integer(random);
    g->element = pick_integer(random);
    g->lanes = PICK(random, LANES);
    g->real = below(random, 3) ? "float" : "double";
}

static slc_range choose_range(bool has_groups, uint64_t *random) {
    static const size_t WIDTHS[] = {1, 3, 12, 8, 8, 8, 16, 16, 16, 16, 24, 32, 32},
                        DIMENSIONS[] = {1, 1, 1, 1, 2, 2, 3};
    static const size_t OFFSETS[] = {1, 5, 8, 16, 64, 248, 65528, 65530};
    slc_range range = {.dimensions = PICK(random, DIMENSIONS), .size = {1, 1, 1}};
    size_t room = MAX_ITEMS;
    bool has_offset = below(random, 3) == 0;
    for (size_t d = 0; d < 3; d++) {
        size_t group = 1, count = 1;
        if (d < range.dimensions) {
            if (has_groups) group = d ? 1 + below(random, room < 3 ? room : 3) : PICK(random, WIDTHS);
            size_t most = room / group / (d + 1 < range.dimensions && room / group >= 4 ? 4 : 1);
            count = most - below(random, (most + 1) / 2);
            if (has_offset) range.offset[d] = PICK(random, OFFSETS);
        }
        range.group[d] = has_groups ? group : 0;
        range.size[d] = group * count;
        room /= range.size[d];
    }
    return range;
}

static void write_indented(const char *text, FILE *out) {
    for (int depth = 0; *text; text++) {
        fputc(*text, out);
        depth += (*text == '{') - (*text == '}');
        if (*text == '\n') fprintf(out, "%*s", 4 * (depth - (text[1] == '}')), "");
    }
}

#define HEADING "/* %s, dimensions %zu, size %zu %zu %zu, group %zu %zu %zu, offset %zu %zu %zu */"

static void write_kernel(generator *g, const char *name, uint64_t random, FILE *out) {
    place at = {.out = out, .random = random, .statement_depth = STATEMENT_DEPTH};
    at.allowed = g->features | IN_KERNEL | (g->features & BARRIERS ? TOGETHER : MAY_RETURN);
    const size_t *group = g->range.group;
    if (g->features & ALONE || (*group && below(&at.random, 2)))
        fprintf(out, "\n__attribute__((reqd_work_group_size(%zu, %zu, %zu)))", group[0], group[1], group[2]);
    if (g->features & VERSION_3) fputs("\n" VERSION_3_MARK, out);
    if (g->features & SUB_GROUPS) fputs("\n__attribute__((intel_reqd_sub_group_size(8)))", out);
    fprintf(out, "\nkernel void %s(global const uint *restrict in, global uint *out, uint first, uint n", name);
    if (g->features & VERSION_3) fputs(", " IMAGE_PARAMETER, out);
    expand(g, g->features & GROUPS ? ", local $A *given) {" : ") {", at);
    fputs("\nconst int id = ", out);
    write_linear_id(g, "get_global_id", "get_global_size", out);
    fputs(";\nout += first;", out);
    write_body(g, "$statements", at);
    fputs("\nout[id] = sum;\n}\n", out);
}

test_kernel generate_kernel(recipe from, choice_list *remaining) {
    generator g = {.from = from};
    uint64_t random = job_hash(0, &from.seed, sizeof from.seed);
    choose_features(&g, &random);
    g.range = choose_range(g.features & GROUPS, &random);
    for (size_t d = 0; g.features & ALONE && d < 3; d++) g.range.group[d] = 1;
    if (from.seed >= VERSION_3_SEEDS) g.features |= VERSION_3;
    /* Drivers may start a new sub-group with each row. */
    if (g.features & VERSION_3 && g.features & BARRIERS && (g.range.dimensions == 1 || g.range.group[0] % 8 == 0))
        g.features |= SUB_GROUPS;
    g.program.seed = job_random(&random);
    snprintf(g.suffix, sizeof g.suffix, from.variant ? "_%llu_%u" : "_%llu", (unsigned long long)from.seed,
             from.variant);

    test_kernel made = {.range = g.range};
    snprintf(made.name, sizeof made.name, "random%s", g.suffix);
    buffer kernel, *program = &g.program.declarations, indented;
    buffer_open(&kernel);
    buffer_open(program);
    const slc_range *r = &g.range;
    fprintf(program->file, HEADING, made.name, r->dimensions, r->size[0], r->size[1], r->size[2], r->group[0],
            r->group[1], r->group[2], r->offset[0], r->offset[1], r->offset[2]);
    write_kernel(&g, made.name, random, kernel.file);
    buffer_move(&kernel, program->file);
    CHECK_EQ(fclose(program->file), 0);
    buffer_open(&indented);
    write_indented(program->text, indented.file);
    CHECK_EQ(fclose(indented.file), 0);
    free(program->text);
    made.source = indented.text;

    if (remaining) {
        *remaining = g.statements;
        for (size_t i = 0; i < g.expressions.count; i++) remaining->ids[remaining->count++] = g.expressions.ids[i];
    }
    return made;
}

test_kernel read_kernel(const char *path) {
    test_kernel read = {.source = strdup(test_read_file(path, NULL))};
    slc_range *r = &read.range;
    size_t *fields[] = {&r->dimensions, r->size,      r->size + 1, r->size + 2,   r->group,
                        r->group + 1,   r->group + 2, r->offset,   r->offset + 1, r->offset + 2};
    char *at = read.source ? strchr(read.source, ',') : NULL;
    if (!at || sscanf(read.source, "/* %63[^,]", read.name) != 1)
        FAIL("%s does not start with its name and range", path);
    for (size_t i = 0; i < COUNT_OF(fields); i++) *fields[i] = strtoull(at + strcspn(at, "0123456789"), &at, 10);
    return read;
}
