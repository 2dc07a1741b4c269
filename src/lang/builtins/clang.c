/* The __builtin_ functions that kernels written for clang-based drivers use. Most are OpenCL C's under another name. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <math.h>
#include <string.h>

static const char PREFIX[] = "__builtin_";

/* Every argument is converted to `operands`. */
typedef struct alias {
    const char *name, *target;
    type_kind operands, result;
} alias;

static const alias aliases[] = {{"abs", "abs", TYPE_INT, TYPE_INT},
                                {"labs", "abs", TYPE_LONG, TYPE_LONG},
                                {"clz", "clz", TYPE_UINT, TYPE_INT},
                                {"clzl", "clz", TYPE_ULONG, TYPE_INT},
                                {"clzll", "clz", TYPE_ULONG, TYPE_INT},
                                {"ctz", "ctz", TYPE_UINT, TYPE_INT},
                                {"ctzl", "ctz", TYPE_ULONG, TYPE_INT},
                                {"ctzll", "ctz", TYPE_ULONG, TYPE_INT},
                                {"popcount", "popcount", TYPE_UINT, TYPE_INT},
                                {"popcountl", "popcount", TYPE_ULONG, TYPE_INT},
                                {"popcountll", "popcount", TYPE_ULONG, TYPE_INT},
                                {"bswap16", "__swap_bytes", TYPE_USHORT, TYPE_USHORT},
                                {"bswap32", "__swap_bytes", TYPE_UINT, TYPE_UINT},
                                {"bswap64", "__swap_bytes", TYPE_ULONG, TYPE_ULONG},
                                {"bitreverse32", "bit_reverse", TYPE_UINT, TYPE_UINT},
                                {"bitreverse64", "bit_reverse", TYPE_ULONG, TYPE_ULONG},
                                {"rotateleft32", "rotate", TYPE_UINT, TYPE_UINT},
                                {"rotateleft64", "rotate", TYPE_ULONG, TYPE_ULONG}};

/* Those of C's library, which end in f for floats, and its tests of any floating-point type. */
static const char LIBRARY[] = " acos asin atan atan2 cbrt ceil copysign cos cosh erf exp exp2 expm1 fabs floor fma "
                              "fmax fmin fmod hypot log log10 log1p log2 pow rint round sin sinh sqrt tan tanh trunc ";
static const char TESTS[] = " isfinite isinf isnan isnormal signbit ";

static bool lists(compiler *c, const char *list, const char *word, size_t size) {
    return strstr(list, arena_format(&c->scratch, " %.*s ", (int)size, word));
}

static alias find_alias(compiler *c, const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < LENGTH_OF(aliases); i++)
        if (!strcmp(name, aliases[i].name)) return aliases[i];
    if (lists(c, TESTS, name, size)) return (alias){name, name, TYPE_VOID, TYPE_INT};
    if (lists(c, LIBRARY, name, size)) return (alias){name, name, TYPE_DOUBLE, TYPE_DOUBLE};
    if (size && name[size - 1] == 'f' && lists(c, LIBRARY, name, size - 1))
        return (alias){name, arena_copy(&c->scratch, name, size - 1), TYPE_FLOAT, TYPE_FLOAT};
    return (alias){0};
}

/* ---- Those with rules of their own. Each starts after the opening parenthesis. ---- */

static node_list parse_counted(compiler *c, const token *name, size_t least, size_t most) {
    node_list arguments = parse_arguments(c, NULL);
    check_count(c, name, &arguments, least, most);
    return arguments;
}

static node *parse_hint(compiler *c, const token *name) {
    parse_counted(c, name, 0, 3);
    return convert(c, node_integer(c->memory, type_scalar(TYPE_INT), 0), type_scalar(TYPE_VOID));
}

static node *parse_expect(compiler *c, const token *name) {
    return check_conversion(c, name, parse_counted(c, name, 2, 2).items[0], type_scalar(TYPE_LONG));
}

static node *parse_constant_p(compiler *c, const token *name) {
    return node_integer(c->memory, type_scalar(TYPE_INT), node_is_constant(parse_counted(c, name, 1, 1).items[0]));
}

static node *parse_special_value(compiler *c, const token *name) {
    const char *rest = name->name->text + strlen(PREFIX);
    bool is_nan = *rest == 'n', is_float = strcmp(rest, "inf") != 0 && rest[strlen(rest) - 1] == 'f';
    parse_counted(c, name, is_nan, is_nan);
    return node_real(c->memory, type_scalar(is_float ? TYPE_FLOAT : TYPE_DOUBLE), is_nan ? NAN : INFINITY);
}

static node *parse_choice(compiler *c, const token *name) {
    node **arguments = parse_counted(c, name, 3, 3).items;
    if (arguments[0]->kind != NODE_INTEGER) error_at(c, name, "the first argument must be an integer constant");
    return arguments[arguments[0]->integer ? 1 : 2];
}

static node *parse_compatibility(compiler *c, const token *name) {
    (void)name;
    const type *first = parse_type_name(c);
    expect(c, ',');
    bool is_same = type_identical(first, parse_type_name(c));
    expect(c, ')');
    return node_integer(c->memory, type_scalar(TYPE_INT), is_same);
}

static node *parse_retyping(compiler *c, const token *name) {
    node *value = check_value(c, name, parse_assignment(c));
    expect(c, ',');
    const type *to = type_plain(c->memory, parse_type_name(c));
    expect(c, ')');
    const char *family = strstr(name->name->text, "astype") ? "as_" : "convert_";
    return call_builtin(c, name, arena_format(&c->scratch, "%s%s", family, type_describe(&c->scratch, to, "")), 1,
                        &value);
}

static node *parse_shuffle(compiler *c, const token *name) {
    node_list arguments = parse_counted(c, name, 4, 2 + MAX_LANES), lanes = {0};
    const type *from = arguments.items[0]->type;
    const type *to = is_vector(from) ? type_vector(from->kind, arguments.count - 2) : NULL;
    if (!to || !type_equal(from, arguments.items[1]->type))
        refuse_call(c, name, name->name->text, arguments.count, arguments.items);
    node *before = NULL, *first = evaluate_once(c, arguments.items[0], &before);
    node *second = evaluate_once(c, arguments.items[1], &before);
    for (size_t i = 2; i < arguments.count; i++) {
        uint64_t lane = arguments.items[i]->integer == UINT64_MAX ? 0 : arguments.items[i]->integer; /* -1 is any */
        if (arguments.items[i]->kind != NODE_INTEGER || lane >= 2U * from->lanes)
            error_at(c, name, "each index must be a constant below %d", 2 * from->lanes);
        LIST_ADD(&c->scratch, lanes, lane_of(c, lane < from->lanes ? first : second, lane % from->lanes));
    }
    return sequence(c, before, check_vector_literal(c, name, to, &lanes));
}

static node *parse_bytes(compiler *c, const token *name) {
    node **arguments = parse_counted(c, name, 3, 3).items, *before = NULL;
    node *destination = arguments[0] = evaluate_once(c, arguments[0], &before);
    bool copies = strstr(name->name->text, "memcpy");
    for (size_t i = 0; i <= copies; i++) {
        if (!is_pointer(arguments[i]->type)) refuse_call(c, name, name->name->text, 3, arguments);
        const type *byte = type_qualify(c->memory, type_scalar(TYPE_UCHAR), 0, arguments[i]->type->element->space);
        arguments[i] = convert(c, arguments[i], type_pointer(c->memory, byte));
    }
    return sequence(c,
                    sequence(c, before, call_builtin(c, name, copies ? "__copy_bytes" : "__set_bytes", 3, arguments)),
                    destination);
}

typedef node *special_parser(compiler *c, const token *name);

static special_parser *find_special(compiler *c, const char *name) {
    static const struct {
        const char *names;
        special_parser *parse;
    } specials[] = {{" assume unreachable prefetch ", parse_hint},
                    {" expect ", parse_expect},
                    {" constant_p ", parse_constant_p},
                    {" inf inff huge_val huge_valf nan nanf ", parse_special_value},
                    {" choose_expr ", parse_choice},
                    {" types_compatible_p ", parse_compatibility},
                    {" astype convertvector ", parse_retyping},
                    {" shufflevector ", parse_shuffle},
                    {" memcpy memset ", parse_bytes}};
    for (size_t i = 0; i < LENGTH_OF(specials); i++)
        if (lists(c, specials[i].names, name, strlen(name))) return specials[i].parse;
    return NULL;
}

bool is_clang_builtin(compiler *c, const char *name) {
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0) return false;
    return find_special(c, name + strlen(PREFIX)) || find_alias(c, name + strlen(PREFIX)).name;
}

node *parse_clang_builtin(compiler *c, const token *name) {
    const char *rest = name->name->text + strlen(PREFIX);
    special_parser *special = find_special(c, rest);
    expect(c, '(');
    if (special) return special(c, name);
    alias known = find_alias(c, rest);
    node_list arguments = parse_arguments(c, NULL);
    for (size_t i = 0; known.operands && i < arguments.count; i++)
        arguments.items[i] = check_conversion(c, name, arguments.items[i], type_scalar(known.operands));
    return check_conversion(c, name, call_builtin(c, name, known.target, arguments.count, arguments.items),
                            type_scalar(known.result));
}
