/* Turns templates into functions. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <inttypes.h>
#include <string.h>

typedef struct pending_body {
    function *function;
    const char *source;
} pending_body;

static void add_type_name(text *to, const type *t) {
    if (is_pointer(t)) {
        const char *space = type_space_name(t->element->space);
        text_format(to, "_%s", space + strspn(space, "_"));
        t = t->element;
    }
    text_format(to, "_%s%.0d", type_kind_name(t->kind), is_vector(t) ? t->lanes : 0);
}

function *find_instance(compiler *c, const char *name, const type *result, size_t count, const type *const *types) {
    /* The space keeps the key apart from every identifier. */
    text_add(&c->buffer, " slc_");
    name += strspn(name, "_");
    text_add_bytes(&c->buffer, name, strlen(name) - (name[strlen(name) - 1] == '_'));
    for (size_t i = 0; i < count; i++) add_type_name(&c->buffer, types[i]);
    if (!count || !type_equal(result, types[0])) {
        text_add(&c->buffer, "_to");
        add_type_name(&c->buffer, result);
    }
    if (c->buffer.failed) escape_with(&c->escape, fail_no_memory());
    symbol *key = intern(c, c->buffer.data, c->buffer.size);
    c->buffer.size = 0;
    if (key->function) return key->function;

    function *f = key->function = ARENA_NEW(c->memory, function);
    *f = (function){.name = key->text + 1, .result = result, .parameter_count = count, .declared_at = c->next};
    for (size_t i = 0; i < count; i++)
        add_variable(c, f, i < MOST_PARAMETERS ? &"x\0y\0z\0w\0v"[2 * i] : arena_format(c->memory, "x%zu", i),
                     type_plain(c->memory, types[i]));
    return f;
}

void define_instance(compiler *c, function *f, node *value, const char *spelling) {
    f->body = NODE(c->memory, NODE_BLOCK, NULL, NODE(c->memory, NODE_RETURN, NULL, value));
    f->spelling = spelling;
}

node *parameter_of(compiler *c, const function *f, size_t index) {
    return node_variable(c->memory, f->variables.items[index]);
}

node *call_function(compiler *c, function *f, node *const *arguments) {
    node *call = node_make(c->memory, NODE_CALL, f->result, f->parameter_count, arguments);
    call->function = f;
    return call;
}

function *out_of_line(compiler *c, function *f) {
    const type **types = arena_take(&c->scratch, f->parameter_count * sizeof *types);
    node **arguments = arena_take(&c->scratch, f->parameter_count * sizeof *arguments);
    for (size_t i = 0; i < f->parameter_count; i++) types[i] = f->variables.items[i]->type;
    function *shared =
        find_instance(c, arena_format(&c->scratch, "shared_%s", f->name), f->result, f->parameter_count, types);
    if (shared->body) return shared;
    for (size_t i = 0; i < f->parameter_count; i++) arguments[i] = parameter_of(c, shared, i);
    node *call = call_function(c, f, arguments);
    shared->body =
        NODE(c->memory, NODE_BLOCK, NULL, NODE(c->memory, f->result->kind ? NODE_RETURN : NODE_EVALUATE, NULL, call));
    shared->is_out_of_line = true;
    return shared;
}

void add_pending_body(compiler *c, function *f, const char *statements) {
    pending_body pending = {f, arena_format(&c->scratch, "{ %s }", statements)};
    LIST_ADD(&c->scratch, c->pending, pending);
}

/* ---- Texts ---- */

enum { BODY = -1 }; /* in place of a lang_target: the text is for the checker */

static const char *const MODES[] = {"", "_rte", "_rtz", "_rtp", "_rtn"};

static void add_limit(text *to, const type *t, bool is_most) {
    uint64_t most = UINT64_MAX >> (64 - type_bits(t) + is_signed(t));
    if (is_most)
        text_format(to, "((%s)%" PRIu64 "UL)", type_kind_name(t->kind), most);
    else
        text_format(to, "((%s)(-%" PRIu64 "L - %d))", type_kind_name(t->kind), is_signed(t) ? most : 0, is_signed(t));
}

static bool skip(const char **from, const char *word) {
    bool found = !strncmp(*from, word, strlen(word));
    if (found) *from += strlen(word);
    return found;
}

static address_space first_space(const builtin_request *r) {
    for (size_t i = 0; i < r->count; i++)
        if (is_pointer(r->parameters[i])) return r->parameters[i]->element->space;
    return SPACE_PRIVATE;
}

/* After a '$'. */
static const char *add_substitute(text *to, const builtin_request *r, int target, const char *from) {
    static const char *const roundings[] = {"rn", "rn", "rz", "rp", "rm"};
    const type *t = r->type;
    if (skip(&from, "name"))
        text_add(to, r->name + strspn(r->name, "_"));
    else if (skip(&from, "mode"))
        text_format(to, "%d", r->mode);
    else if (skip(&from, "suffix"))
        text_format(to, "%s%s", r->saturates ? "_sat" : "", MODES[r->mode + 1]);
    else if (skip(&from, "round"))
        text_add(to, roundings[r->mode + 1]);
    else if (skip(&from, "private"))
        text_format(to, "%d", first_space(r) == SPACE_PRIVATE);
    else if (skip(&from, "local"))
        text_format(to, "%d", first_space(r) == SPACE_LOCAL);
    else if (skip(&from, "generic"))
        text_format(to, "%d", first_space(r) == SPACE_GENERIC);
    else if (skip(&from, "op"))
        text_add(to, strrchr(r->name, '_') + 1);
    else if (skip(&from, "is_extreme"))
        text_format(to, "%d", strstr(r->name, "_min") || strstr(r->name, "_max"));
    else if (skip(&from, "atomic"))
        text_add(to, type_bits(t) == 64 ? "atom" : "atomic");
    else if (skip(&from, "sat"))
        text_format(to, "%d", r->saturates);
    else if (skip(&from, "MIN") || skip(&from, "MAX"))
        add_limit(to, t, from[-1] == 'X');
    else if (skip(&from, "DMIN") || skip(&from, "DMAX"))
        add_limit(to, type_scalar(r->destination), from[-1] == 'X');
    else if (skip(&from, "N"))
        text_format(to, "%d", t->lanes);
    else if (skip(&from, "B"))
        text_format(to, "%u", type_bits(t));
    else if (skip(&from, "M"))
        text_add(to, t->kind == TYPE_FLOAT ? "23" : "52");
    else if (skip(&from, "f"))
        text_add(to, t->kind == TYPE_FLOAT ? "f" : "");
    else if (skip(&from, "K"))
        text_add(to, is_floating(t) ? type_bits(t) == 64 ? "d" : "f" : type_bits(t) == 64 ? "l" : "r");
    else if (skip(&from, "A"))
        text_add(to, type_space_name(first_space(r)));
    else if (skip(&from, "C"))
        text_add(to, target == LANG_CPU ? "__builtin_" : "");
    else {
        t = signature_type(r, *from++);
        type_kind kind = t->kind == TYPE_HALF && target != BODY ? TYPE_USHORT : t->kind;
        text_format(to, "%s%.0d", type_kind_name(kind), is_vector(t) ? t->lanes : 0);
    }
    return from;
}

/* Up to the end of the text, or of a repeated part if `lane` is not negative. */
static const char *add_expanded(text *to, const builtin_request *r, int target, const char *from, int lane) {
    while (*from && !skip(&from, "$}")) {
        if (skip(&from, "${")) {
            const char *joint = from;
            for (int i = 0; i < r->type->lanes; i++) {
                text_add_bytes(to, joint, i > 0);
                from = add_expanded(to, r, target, joint + 1, i);
            }
        } else if (skip(&from, "$")) {
            from = add_substitute(to, r, target, from);
        } else if (lane >= 0 && skip(&from, "#")) {
            text_format(to, "%d", lane);
        } else if (lane >= 0 && skip(&from, "@")) {
            if (is_vector(r->type)) text_format(to, ".s%x", lane);
        } else {
            text_add_bytes(to, from++, 1);
        }
    }
    return from;
}

static const char *expand(compiler *c, const builtin_request *r, int target, const char *template) {
    if (!template) return NULL;
    add_expanded(&c->buffer, r, target, template, -1);
    return arena_format(c->memory, "%s", buffer_take(c));
}

/* Atomics differ by address space, so one on a generic pointer finds out which it has. */
static bool asks_for_space(const builtin_request *r) {
    return first_space(r) == SPACE_GENERIC && strchr("GXx", r->row->signature[2]);
}

static const char *either(const char *first, const char *second) { return first ? first : second; }

static void take_texts(compiler *c, const builtin_request *r, function *f) {
    const builtin_row *row = r->row;
    const char *gpu = either(row->gpu, row->native);
    f->native[LANG_CPU] = expand(c, r, LANG_CPU, either(row->cpu, row->native));
    f->native[LANG_CUDA] = expand(c, r, LANG_CUDA, either(row->cuda, gpu));
    f->native[LANG_HIP] = expand(c, r, LANG_HIP, gpu);
    f->native[LANG_OPENCL] = expand(c, r, LANG_OPENCL, row->driver);
    const char *body = row->body;
    if (!(row->kinds & KIND(r->type->kind))) {
        memset(f->native, 0, sizeof f->native);
        body = widened_body(c, r);
    }
    if (asks_for_space(r)) {
        memset(f->native, 0, sizeof f->native);
        const char *rest = arena_copy(&c->scratch, ", y, z, w, v", 3 * (r->count - 1));
        body = arena_format(&c->scratch, "if (to_local(x)) return %s((local $T *)x%s); return %s((global $T *)x%s);",
                            r->name, rest, r->name, rest);
    }
    if (body) add_pending_body(c, f, expand(c, r, BODY, body));
}

/* ---- Instances ---- */

static const type *one_lane(compiler *c, const type *t) {
    if (!is_pointer(t)) return type_scalar(t->kind);
    return type_pointer(c->memory, type_qualify(c->memory, type_scalar(t->element->kind), 0, t->element->space));
}

static node *lift(compiler *c, const builtin_request *r, const function *f) {
    builtin_request single = *r;
    single.type = type_scalar(r->type->kind);
    single.result = signature_type(&single, r->row->signature[0]);
    for (size_t i = 0; i < r->count; i++) single.parameters[i] = one_lane(c, r->parameters[i]);
    function *scalar = instantiate(c, &single, r->row->needs ? r->name : NULL);
    node *lanes[MAX_LANES];
    for (size_t lane = 0; lane < r->type->lanes; lane++) {
        node *arguments[MOST_PARAMETERS];
        for (size_t i = 0; i < r->count; i++) {
            node *whole = parameter_of(c, f, i);
            if (!is_pointer(whole->type))
                arguments[i] = is_vector(whole->type) ? lane_of(c, whole, lane) : whole;
            else
                arguments[i] = NODE(c->memory, NODE_ADDRESS, single.parameters[i],
                                    lane_of(c, check_dereference(c, r->at, whole), lane));
        }
        node *value = call_function(c, scalar, arguments);
        if (r->row->signature[0] == 'R') value = check_unary(c, r->at, '-', value);
        lanes[lane] = convert(c, value, type_scalar(r->result->kind));
    }
    return node_make(c->memory, NODE_VECTOR, r->result, r->type->lanes, lanes);
}

static const char *spelling_of(compiler *c, const builtin_request *r, const char *spelled) {
    /* Drivers have few sub-group functions for vectors, so those go lane by lane. */
    if (asks_for_space(r) || (r->row->needs && r->row->shape == LIFTED && is_vector(r->type))) return NULL;
    if (r->row->opencl) return *r->row->opencl ? r->row->opencl : NULL;
    if (!strncmp(spelled, "atom", strlen("atom"))) /* every driver has these names for these sizes */
        spelled = arena_format(&c->scratch, "%s%s", type_bits(r->type) == 64 ? "atom" : "atomic", strchr(spelled, '_'));
    if (strpbrk(r->row->signature, "Hh")) /* the last parameter, which is a pointer to ushort by then */
        return arena_format(c->memory, "%s(%s, (%s half *)($%zu))", spelled, r->count == 2 ? "$0" : "$0, $1",
                            first_space(r) == SPACE_GENERIC ? "" : type_space_name(first_space(r)), r->count - 1);
    return arena_format(c->memory, "%s(%.*s)", spelled, r->count ? 4 * (int)r->count - 2 : 0, "$0, $1, $2, $3, $4");
}

function *instantiate(compiler *c, const builtin_request *r, const char *spelled) {
    const char *name = r->name;
    if (r->saturates || r->mode >= 0)
        name = arena_format(&c->scratch, "%s%s%s", name, r->saturates ? "_sat" : "", MODES[r->mode + 1]);
    function *f = find_instance(c, name, r->result, r->count, r->parameters);
    if (spelled && !f->spelling) f->spelling = spelling_of(c, r, spelled);
    if (f->body || f->called_at) return f;
    f->called_at = r->at;
    f->needs = r->row->needs;
    f->effects = r->row->effects | (strstr(r->name, "xchg") ? EFFECT_WAITS : 0);
    f->reinterprets = r->destination && r->row->shape == WHOLE;
    f->is_instruction = (r->row->is_instruction && r->type->kind != TYPE_HALF) || f->reinterprets;
    f->is_spelled_for_halves = strpbrk(r->row->signature, "Hh");
    for (size_t i = 0; i < r->count; i++) {
        char letter = r->row->signature[i + 2];
        if (!is_pointer(r->parameters[i]) || letter == 'E') continue;
        f->variables.items[i]->is_stored_through = letter < 'a';
        f->effects |= letter < 'a' ? EFFECT_WRITES : EFFECT_READS;
    }
    if (r->row->shape == LIFTED && is_vector(r->type))
        define_instance(c, f, lift(c, r, f), f->spelling);
    else
        take_texts(c, r, f);
    give_cpu_forms(c, r, f);
    if (r->row->ptx) f->native[LANG_CUDA] = half_instructions(c, r);
    return f;
}

void parse_pending_bodies(compiler *c) {
    while (c->pending.count) {
        pending_body pending = c->pending.items[--c->pending.count];
        function *f = pending.function;
        lexer from = lexer_start(source_make(c, "<built-in>", pending.source, strlen(pending.source)));
        token_list tokens = {0};
        token t;
        do {
            lex(c, &from, &t);
            token_finish(c, &t);
            LIST_ADD(&c->scratch, tokens, t);
        } while (t.kind != TOKEN_END);
        c->next = tokens.items;
        open_scope(c);
        for (size_t i = 0; i < f->parameter_count; i++) {
            variable *v = f->variables.items[i];
            bind_name(c, c->next, intern(c, v->name, strlen(v->name)), BOUND_VARIABLE)->variable = v;
        }
        parse_body(c, f);
        close_scope(c);
    }
}
