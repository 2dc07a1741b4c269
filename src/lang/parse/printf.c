/* OpenCL C's printf, checked against its format and rewritten as calls to C's, which knows no vectors. */
#include "lang/parse/parser.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 32 /* of one call on CUDA */ };

typedef struct conversion {
    const char *start;  /* its '%' */
    size_t prefix_size; /* up to the end of its precision */
    size_t lanes;
    type_kind sized; /* the signed integer that its length names, or TYPE_VOID */
    char letter;
} conversion;

typedef struct printing {
    const token *at;
    const char *format; /* of the call being gathered */
    node_list values;
    node *before, *calls;
} printing;

static const char *read_conversion(compiler *c, const token *at, const char *from, conversion *v) {
    static const struct {
        const char *spelling;
        type_kind kind;
    } lengths[] = {{"hh", TYPE_CHAR}, {"hl", TYPE_INT}, {"h", TYPE_SHORT},
                   {"ll", TYPE_LONG}, {"l", TYPE_LONG}, {"z", TYPE_LONG}};
    *v = (conversion){.start = from++, .lanes = 1};
    from += strspn(from, "-+ #0");
    from += strspn(from, "0123456789");
    if (*from == '.') from += 1 + strspn(from + 1, "0123456789");
    v->prefix_size = (size_t)(from - v->start);
    if (*from == 'v') {
        v->lanes = strtoul(from + 1, NULL, 10);
        from += 1 + strspn(from + 1, "0123456789");
    }
    for (size_t i = 0; i < LENGTH_OF(lengths) && !v->sized; i++)
        if (!strncmp(from, lengths[i].spelling, strlen(lengths[i].spelling))) {
            v->sized = lengths[i].kind;
            from += strlen(lengths[i].spelling);
        }
    v->letter = *from;
    if (!*from || !strchr(v->lanes > 1 ? "diouxXfFeEgGaA" : "diouxXfFeEgGaAcsp", *from) ||
        !type_vector(TYPE_INT, v->lanes))
        error_at(c, at, "invalid conversion '%.*s' in printf's format", (int)(from + 1 - v->start), v->start);
    return from + 1;
}

static void finish_call(compiler *c, printing *p) {
    size_t size = strlen(p->format);
    node *call = node_make(c->memory, NODE_PRINT, type_scalar(TYPE_INT), p->values.count + 1, NULL);
    call->child[0] = make_string(c, arena_copy(c->memory, p->format, size), size);
    for (size_t i = 0; i < p->values.count; i++) call->child[i + 1] = p->values.items[i];
    p->calls = sequence(c, p->calls, node_make(c->memory, NODE_PRINT, call->type, call->count, call->child));
    p->format = "";
    p->values.count = 0;
}

static void add_text(compiler *c, printing *p, const char *bytes, size_t size) {
    p->format = arena_format(&c->scratch, "%s%.*s", p->format, (int)size, bytes);
}

static void add_scalar(compiler *c, printing *p, const conversion *v, node *value) {
    const type *t = value->type;
    bool wants_real = strchr("fFeEgGaA", v->letter), wants_pointer = v->letter == 's' || v->letter == 'p';
    bool fits = wants_real ? is_floating(t) : wants_pointer ? is_pointer(t) : is_integer(t);
    if (!fits || (v->letter == 's' && type_size(t->element) != 1))
        error_at(c, p->at, "printf's %%%c cannot print a value of type %s", v->letter, quote_type(c, t));
    bool is_long = v->sized == TYPE_LONG && is_integer(t) && v->letter != 'c';
    if (is_integer(t)) {
        type_kind kind = (v->sized && v->letter != 'c' ? v->sized : TYPE_INT) + !strchr("dic", v->letter);
        value = convert(c, convert(c, value, type_scalar(kind)), promoted(type_scalar(kind)));
    }
    if (t->kind == TYPE_HALF) value = convert(c, value, type_scalar(TYPE_FLOAT));
    if (p->values.count == MOST_ARGUMENTS) finish_call(c, p);
    add_text(c, p, v->start, v->prefix_size);
    add_text(c, p, "l", is_long);
    add_text(c, p, &v->letter, 1);
    LIST_ADD(&c->scratch, p->values, value);
}

static void add_value(compiler *c, printing *p, const conversion *v, node *value) {
    if (value->type->lanes != v->lanes)
        error_at(c, p->at, "printf's format expects %zu component%s, but the argument has type %s", v->lanes,
                 v->lanes > 1 ? "s" : "", quote_type(c, value->type));
    if (v->lanes > 1) value = evaluate_once(c, value, &p->before);
    for (size_t lane = 0; lane < v->lanes; lane++) {
        add_text(c, p, ",", lane > 0);
        add_scalar(c, p, v, v->lanes > 1 ? lane_of(c, value, lane) : value);
    }
}

static const char *format_of(const node *n) {
    if (n->kind == NODE_CAST) return format_of(n->child[0]);
    return n->kind == NODE_STRING ? n->string : NULL;
}

node *check_printf(compiler *c, const token *at, const node_list *arguments) {
    const char *from = arguments->count ? format_of(arguments->items[0]) : NULL;
    if (!from) error_at(c, at, "printf's format must be a string literal");
    if (arguments->count > LIMIT_NESTING) limit_at(c, at, "arguments to printf", LIMIT_NESTING);
    printing p = {.at = at, .format = ""};
    size_t next = 1;
    while (*from) {
        const char *end = from;
        while (*end && (*end != '%' || end[1] == '%')) end += 1 + (*end == '%');
        add_text(c, &p, from, (size_t)(end - from));
        if (!*end) break;
        conversion v;
        from = read_conversion(c, at, end, &v);
        if (next == arguments->count) error_at(c, at, "printf's format has more conversions than there are arguments");
        add_value(c, &p, &v, arguments->items[next++]);
    }
    for (; next < arguments->count; next++) p.before = sequence(c, p.before, arguments->items[next]);
    finish_call(c, &p);
    return sequence(c, sequence(c, p.before, p.calls), node_integer(c->memory, type_scalar(TYPE_INT), 0));
}
