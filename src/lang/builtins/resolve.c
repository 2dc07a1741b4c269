/* Finds the built-in that a call means. Where clang would call an overload ambiguous, and older drivers
 * did not, it takes the one that the usual arithmetic conversions suggest. */
#include "lang/builtins/builtins.h"
#include "lang/image.h"
#include "lang/parse/parser.h"

#include <stdlib.h>
#include <string.h>

enum { NO_MATCH = 1000 };

/* The rows that have a name. */
typedef struct builtin {
    LIST(const builtin_row *) rows;
    builtin_request named;
} builtin;

const builtin_row *const builtin_tables[] = {half_builtins,    math_builtins,      elementary_builtins,
                                             integer_builtins, vector_builtins,    memory_builtins,
                                             atomic_builtins,  sub_group_builtins, NULL};

/* ---- Names ---- */

static bool has_name(const char *names, const char *name) {
    size_t size = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (!at[size] || at[size] == ' ')) return true;
    return false;
}

static bool take_word(const char **rest, const char *word) {
    size_t size = strlen(word);
    return !strncmp(*rest, word, size) && (*rest += size);
}

/* Takes apart such names as convert_int4_sat_rte and vstorea_half2_rtz. False if this is not one. */
static bool read_family_name(const char *name, builtin_request *r) {
    static const char *const families[] = {"convert_",     "as_",         "vloada_half", "vload_half",
                                           "vstorea_half", "vstore_half", "vload",       "vstore"};
    static const char *const modes[] = {"_rte", "_rtz", "_rtp", "_rtn"};
    size_t family = 0;
    while (family < LENGTH_OF(families) && !take_word(&name, families[family])) family++;
    if (family == LENGTH_OF(families)) return false;
    r->name = families[family];
    bool converts = family == 0, has_type = family <= 1, is_half = strstr(r->name, "half");
    for (type_kind kind = TYPE_CHAR; has_type && !r->destination && kind <= TYPE_DOUBLE; kind++)
        if (take_word(&name, type_kind_name(kind))) r->destination = kind;
    r->named_lanes = 1;
    if (*name >= '1' && *name <= '9') {
        r->named_lanes = strtoul(name, NULL, 10);
        name += strspn(name, "0123456789");
        if (r->named_lanes == 1) return false;
    }
    r->saturates = converts && r->destination <= TYPE_ULONG && take_word(&name, "_sat");
    for (int mode = 0; (converts || (is_half && r->name[1] == 's')) && r->mode < 0 && mode < 4; mode++)
        if (take_word(&name, modes[mode])) r->mode = mode;
    return !*name && type_vector(TYPE_INT, r->named_lanes) &&
           (has_type ? r->destination : is_half || r->named_lanes > 1);
}

static const builtin *look_up(compiler *c, symbol *name) {
    if (name->builtin) return name->builtin;
    builtin *b = ARENA_NEW(&c->scratch, builtin);
    b->named.mode = -1;
    if (!read_family_name(name->text, &b->named)) {
        bool is_bare_family = b->named.name && !strcmp(b->named.name, name->text);
        b->named = (builtin_request){.name = is_bare_family ? "?" : name->text, .mode = -1};
    }
    for (size_t i = 0; builtin_tables[i]; i++)
        for (const builtin_row *row = builtin_tables[i]; row->names; row++)
            if (has_name(row->names, b->named.name)) LIST_ADD(&c->scratch, b->rows, row);
    return name->builtin = b;
}

/* ---- Signatures ---- */

const type *signature_type(const builtin_request *r, char letter) {
    const type *t = r->type;
    switch (letter) {
    case 'S': return type_scalar(t->kind);
    case 'U': return type_as_unsigned(t);
    case 'J': return type_as_signed(t);
    case 'I': return type_vector(TYPE_INT, t->lanes);
    case 'R': return is_vector(t) ? type_as_signed(t) : type_scalar(TYPE_INT);
    case 'W': return type_vector(t->kind + 2, t->lanes);
    case 'F':
        return type_vector(type_bits(t) == 16 ? TYPE_HALF : type_bits(t) == 32 ? TYPE_FLOAT : TYPE_DOUBLE, t->lanes);
    case 'D': return type_vector(r->destination, r->row->shape == LIFTED ? t->lanes : r->named_lanes);
    case 'b': return type_scalar(TYPE_BOOL);
    case 'i': return type_scalar(TYPE_INT);
    case 'u': return type_scalar(TYPE_UINT);
    case 'z': return type_scalar(TYPE_ULONG);
    case 'e': return type_scalar(TYPE_EVENT);
    case 'v': return type_scalar(TYPE_VOID);
    default: return t;
    }
}

static bool is_pointer_letter(char letter) { return strchr("PQAaHhEGgLlXx", letter); }

static const type *pointee_of(const builtin_request *r, char letter) {
    if (letter == 'H' || letter == 'h') return type_scalar(TYPE_HALF);
    return signature_type(r, letter == 'Q' ? 'I' : letter == 'E' ? 'e' : letter == 'A' || letter == 'a' ? 'S' : 'T');
}

static unsigned pointer_cost(const builtin_request *r, char letter, const type *given) {
    if (!is_pointer(given)) return NO_MATCH;
    const type *to = given->element, *wanted = pointee_of(r, letter);
    bool is_dispatched = to->space == SPACE_GENERIC && letter == 'G' && r->row->shape == SCALAR;
    if (strchr("GgLl", letter) && !is_dispatched && to->space != ((letter | 32) == 'g' ? SPACE_GLOBAL : SPACE_LOCAL))
        return NO_MATCH;
    if ((letter | 32) == 'x' && (to->space == SPACE_PRIVATE || to->space == SPACE_CONSTANT)) return NO_MATCH;
    if (letter < 'a' && (to->space == SPACE_CONSTANT || to->qualifiers & QUALIFIER_CONST)) return NO_MATCH;
    return type_equal(to, wanted) ? 0 : NO_MATCH;
}

static unsigned value_cost(char letter, const node *argument, const type *wanted) {
    const type *given = argument->type;
    if (type_equal(given, wanted) || (letter == 'e' && is_null_pointer(argument))) return 0;
    if (!is_number(given) || !is_number(wanted) || is_vector(given)) return NO_MATCH;
    if (is_floating(given) && is_integer(wanted) && letter == 'T') return NO_MATCH;
    if (given->kind == wanted->kind) return 0;
    if (is_floating(given) != is_floating(wanted)) return is_floating(given) ? 20 : 6 + (wanted->kind == TYPE_HALF);
    if (given->kind == TYPE_HALF) return wanted->kind == TYPE_FLOAT ? 2 : 3;
    if (wanted->kind == TYPE_DOUBLE || (wanted->kind == TYPE_INT && given->kind < TYPE_INT)) return 1;
    return given->kind < wanted->kind ? 3 : 5;
}

static unsigned cost_of(const builtin_request *r, node *const *arguments) {
    unsigned cost = 0;
    for (size_t i = 0; i < r->count; i++) {
        char letter = r->row->signature[i + 2];
        const type *given = arguments[i]->type;
        if (is_pointer_letter(letter))
            cost += pointer_cost(r, letter, given);
        else if (letter != 'V')
            cost += value_cost(letter, arguments[i], signature_type(r, letter));
        else if (given->kind != r->type->kind || given->lanes % 2 || !type_equal(given, arguments[0]->type))
            return NO_MATCH;
    }
    return cost;
}

/* T's lanes: from the name, or else the widest argument that follows T. */
static size_t lanes_of(const builtin_request *r, node *const *arguments) {
    bool reinterprets = r->destination && r->row->shape == WHOLE;
    size_t lanes = 1;
    if (r->row->lanes) return r->row->lanes;
    if (r->named_lanes && !reinterprets) return r->named_lanes;
    for (size_t i = 0; i < r->count && r->row->shape != SCALAR; i++) {
        const type *t = is_pointer(arguments[i]->type) ? arguments[i]->type->element : arguments[i]->type;
        if (r->row->signature[i + 2] != 'V' && t->lanes > lanes) lanes = t->lanes;
    }
    return lanes;
}

static builtin_request best_match(const builtin *b, size_t count, node *const *arguments, unsigned *its_cost) {
    builtin_request best = {0}, r = b->named;
    unsigned least = NO_MATCH;
    r.count = count;
    for (size_t i = 0; i < b->rows.count && least; i++) {
        r.row = b->rows.items[i];
        if (strlen(r.row->signature) != count + 2) continue;
        if (r.row->destinations && !(r.row->destinations & KIND(r.destination))) continue;
        if (r.row->is_plain && (r.saturates || r.mode >= 0)) continue;
        size_t lanes = lanes_of(&r, arguments);
        if (r.row->most_lanes && lanes > r.row->most_lanes) continue;
        if (lanes < r.row->least_lanes || (r.destination && arguments[0]->type->lanes != lanes)) continue;
        bool widens = (r.row->kinds & REALS) == REALS && !r.named_lanes && r.row->shape != SCALAR && !r.row->needs;
        for (type_kind kind = TYPE_CHAR; kind <= TYPE_DOUBLE; kind++) {
            if (!((r.row->kinds | (widens ? HALF : 0)) & KIND(kind))) continue;
            r.type = type_vector(kind, lanes);
            unsigned cost = cost_of(&r, arguments);
            if (cost < least) least = cost, best = r;
        }
    }
    *its_cost = least;
    return best;
}

const builtin_row *first_builtin_row(compiler *c, const char *name) {
    const builtin *b = look_up(c, intern(c, name, strlen(name)));
    return b->rows.count ? b->rows.items[0] : NULL;
}

int builtin_cost(compiler *c, const char *name, size_t count, node *const *arguments) {
    unsigned cost;
    return best_match(look_up(c, intern(c, name, strlen(name))), count, arguments, &cost).row ? (int)cost : -1;
}

void check_count(compiler *c, const token *name, const node_list *arguments, size_t least, size_t most) {
    if (arguments->count < least || arguments->count > most)
        error_at(c, name, "too %s arguments to '%s', expected %zu, have %zu", arguments->count < least ? "few" : "many",
                 name->name->text, arguments->count < least ? least : most, arguments->count);
}

void refuse_call(compiler *c, const token *at, const char *name, size_t count, node *const *arguments) {
    const char *types = "";
    for (size_t i = 0; i < count && i < MAX_LANES; i++)
        types = arena_format(&c->scratch, "%s%s%s", types, i ? ", " : "",
                             type_describe(&c->scratch, type_plain(c->memory, arguments[i]->type), ""));
    error_at(c, at, "no matching function for call to '%s(%s)'", name, types);
}

static node *call_named(compiler *c, const token *at, symbol *name, size_t count, node *const *arguments) {
    builtin_request r = best_match(look_up(c, name), count, arguments, &(unsigned){0});
    if (!r.row) refuse_call(c, at, name->text, count, arguments);
    r.at = at;
    r.result = signature_type(&r, r.row->signature[0]);
    if (r.destination && r.row->shape == WHOLE && type_size(r.result) != type_size(arguments[0]->type))
        error_at(c, at, "invalid reinterpretation: sizes of %s and %s must match", quote_type(c, r.result),
                 quote_type(c, arguments[0]->type));
    node *converted[MOST_PARAMETERS];
    for (size_t i = 0; i < count; i++) {
        char letter = r.row->signature[i + 2];
        const type *t = letter == 'V' ? arguments[i]->type : signature_type(&r, letter);
        if (is_pointer_letter(letter))
            t = type_pointer(c->memory,
                             type_qualify(c->memory, pointee_of(&r, letter), 0, arguments[i]->type->element->space));
        r.parameters[i] = t;
        converted[i] = convert(c, arguments[i], t);
    }
    if (r.row->ptx) use_feature(c, LANG_HAS_HALF);
    if (!strncmp(r.name, "atom", strlen("atom")) && type_bits(r.type) == 64) use_feature(c, LANG_HAS_LONG_ATOMICS);
    function *f = instantiate(c, &r, name->text);
    for (size_t i = 0; i < count; i++)
        if (is_pointer(r.parameters[i]) && r.parameters[i]->element->space == SPACE_GENERIC)
            f->generic_name = name->text;
    return call_function(c, f, converted);
}

node *call_builtin(compiler *c, const token *at, const char *name, size_t count, node *const *arguments) {
    return call_named(c, at, intern(c, name, strlen(name)), count, arguments);
}

node *check_builtin_call(compiler *c, const token *name, const node_list *arguments) {
    const char *spelling = name->name->text;
    node *special = check_image_call(c, name, arguments);
    if (!special) special = check_special_call(c, name, arguments);
    if (!special) special = check_atomic_call(c, name, arguments);
    if (special) return special;
    bool is_users = !c->inside || c->inside->function->file;
    if (look_up(c, name->name)->rows.count && !(is_users && *spelling == '_'))
        return call_named(c, name, name->name, arguments->count, arguments->items);
    error_at(c, name, "use of undeclared identifier '%s'", spelling);
}
