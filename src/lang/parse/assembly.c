/* Inline PTX, as NVIDIA's OpenCL takes it. A statement becomes a call to a function whose text for NVIDIA's compilers
 * is that statement, and whose outputs come back through pointers to temporaries. An empty one runs on any device. */
#include "lang/builtins/builtins.h"
#include "lang/parse/parser.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_OPERANDS = 256 /* the widest matrix instruction has 136 */ };

typedef struct assembly {
    function *function;
    node_list arguments;
    node *before, *after;
    const char *operands[2]; /* for CUDA and for OpenCL */
    size_t count;
} assembly;

bool starts_assembly(const token *t) {
    return t->kind == KEYWORD_ASM || (t->kind == TOKEN_NAME && !t->name->binding && !strcmp(t->name->text, "asm"));
}

static const node *parse_text(compiler *c) {
    if (!peek(c, TOKEN_STRING)) error_at(c, c->next, "expected a string");
    return parse_literal(c);
}

static const type *register_type(char letter) {
    static const char letters[] = "hrlfd";
    static const type_kind kinds[] = {TYPE_USHORT, TYPE_UINT, TYPE_ULONG, TYPE_FLOAT, TYPE_DOUBLE};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? type_scalar(kinds[found - letters]) : NULL;
}

/* Integers and pointers are converted, and anything else keeps its bits. */
static node *move_bits(compiler *c, const token *at, node *value, const type *to) {
    const type *from = value->type;
    if (!is_floating(from) && !is_floating(to) && is_scalar(from) && is_scalar(to)) return check_cast(c, at, value, to);
    if (!is_number(from) || !is_number(to) || type_size(from) != type_size(to))
        error_at(c, at, "the operand and its register differ in size: %s and %s", quote_type(c, from),
                 quote_type(c, to));
    const char *name = arena_format(&c->scratch, "as_%s", type_describe(&c->scratch, type_plain(c->memory, to), ""));
    return type_equal(from, to) ? value : call_builtin(c, at, name, 1, &value);
}

static void add_text(compiler *c, assembly *a, const char *cuda, const char *opencl) {
    a->operands[0] = arena_format(&c->scratch, "%s%s", a->operands[0], cuda);
    a->operands[1] = arena_format(&c->scratch, "%s%s", a->operands[1], opencl ? opencl : cuda);
}

static const char *add_argument(compiler *c, assembly *a, node *argument) {
    const char *name = arena_format(c->memory, "x%zu", a->arguments.count);
    add_variable(c, a->function, name, type_plain(c->memory, argument->type));
    LIST_ADD(&c->scratch, a->arguments, argument);
    return name;
}

static void add_output(compiler *c, assembly *a, const token *at, node *place, const type *held, bool is_read) {
    node *home = make_temporary(c, held);
    if (node_is_lvalue(place)) place = locate_once(c, place, &a->before);
    if (is_read)
        a->before =
            sequence(c, a->before, node_assign(c->memory, home, move_bits(c, at, check_value(c, at, place), held)));
    a->after = sequence(c, a->after, check_assignment(c, at, 0, place, move_bits(c, at, home, place->type)));
    add_text(c, a, arena_format(&c->scratch, "*%s", add_argument(c, a, check_address(c, at, home))), NULL);
}

static void add_input(compiler *c, assembly *a, const token *at, node *value, const type *held) {
    if (!is_pointer(value->type)) {
        add_text(c, a, add_argument(c, a, move_bits(c, at, value, held)), NULL);
        return;
    }
    if (is_floating(held)) error_at(c, at, "a pointer needs an integer register");
    /* In OpenCL a pointer is an address in its own space, and in CUDA a generic one. */
    const char *name = add_argument(c, a, value), *word = type_kind_name(held->kind);
    const char *narrowing = value->type->element->space == SPACE_LOCAL ? "__cvta_generic_to_shared" : "";
    add_text(c, a, arena_format(&c->scratch, "(%s)(ulong)%s(%s)", word, narrowing, name),
             arena_format(&c->scratch, "(%s)(ulong)%s", word, name));
}

static void parse_operand(compiler *c, assembly *a, bool is_output) {
    const token *at = c->next;
    if (++a->count > MOST_OPERANDS) limit_at(c, at, "operands of inline PTX", MOST_OPERANDS);
    const char *constraint = parse_text(c)->string, *letter = constraint + strspn(constraint, "=+&");
    const type *held = register_type(*letter);
    bool is_immediate = !is_output && (*letter == 'n' || *letter == 'i');
    if ((!held && !is_immediate) || letter[1] || is_output != (*constraint == '=' || *constraint == '+'))
        error_at(c, at, "\"%s\" is not a constraint for an %s of inline PTX", constraint,
                 is_output ? "output" : "input");
    add_text(c, a,
             arena_format(&c->scratch, "\"%s%c\"(",
                          !is_output           ? ""
                          : *constraint == '+' ? "+"
                                               : "=",
                          held ? *letter : 'n'),
             NULL);
    at = expect(c, '(') + 1;
    if (!held)
        add_text(c, a, arena_format(&c->scratch, "%" PRId64, (int64_t)parse_integer_constant(c)->integer), NULL);
    else if (is_output)
        add_output(c, a, at, parse_expression(c), held, *constraint == '+');
    else
        add_input(c, a, at, check_value(c, at, parse_expression(c)), held);
    expect(c, ')');
    add_text(c, a, ")", NULL);
}

/* Outputs, inputs and clobbers. Returns whether memory is among the last. */
static bool parse_lists(compiler *c, assembly *a) {
    bool clobbers = false;
    for (int list = 0; list < 3 && take(c, ':'); list++) {
        add_text(c, a, " : ", NULL);
        for (bool is_first = true; is_first ? peek(c, TOKEN_STRING) : take(c, ','); is_first = false) {
            if (list == 2) {
                clobbers |= !strcmp(parse_text(c)->string, "memory");
                continue;
            }
            add_text(c, a, is_first ? "" : ", ", NULL);
            parse_operand(c, a, list == 0);
        }
    }
    if (clobbers) add_text(c, a, "\"memory\"", NULL);
    return clobbers;
}

node *parse_assembly(compiler *c) {
    const token *at = c->next++;
    bool is_volatile = false;
    while (peek(c, KEYWORD_VOLATILE) || peek(c, KEYWORD_INLINE)) is_volatile |= c->next++->kind == KEYWORD_VOLATILE;
    expect(c, '(');
    const node *template = parse_text(c);
    function *f = ARENA_NEW(c->memory, function);
    *f = (function){.name = arena_format(c->memory, "slc_assembly%zu", c->assemblies++),
                    .result = type_scalar(TYPE_VOID),
                    .declared_at = at};
    assembly a = {f, .operands = {"", ""}};
    bool clobbers = parse_lists(c, &a);
    expect(c, ')');

    f->parameter_count = a.arguments.count;
    f->body = node_make(c->memory, NODE_BLOCK, NULL, 0, NULL);
    f->effects = EFFECT_READS | EFFECT_WRITES | (is_volatile || clobbers ? EFFECT_ORDERED : 0);
    for (size_t i = 0; i < f->parameter_count; i++) { /* as far as anyone can tell */
        const type *t = a.arguments.items[i]->type;
        f->variables.items[i]->is_stored_through =
            is_pointer(t) && t->element->space != SPACE_CONSTANT && !(t->element->qualifiers & QUALIFIER_CONST);
    }
    if (template->string[strspn(template->string, " \t\n")]) {
        f->needs = LANG_HAS_PTX;
        f->native[LANG_CPU] = f->native[LANG_HIP] = "";
        add_quoted(&c->buffer, template->string, template->type->length - 1);
        const char *quoted = buffer_take(c), *start = is_volatile ? "asm volatile" : "asm";
        f->native[LANG_CUDA] = arena_format(c->memory, "%s(%s%s);", start, quoted, a.operands[0]);
        f->native[LANG_OPENCL] =
            arena_format(c->memory, "\n#ifdef __NV_CL_C_VERSION\n%s(%s%s);\n#endif", start, quoted, a.operands[1]);
        f->body = NULL;
    }
    node *call = sequence(c, a.before, call_function(c, f, a.arguments.items));
    return a.after ? sequence(c, call, a.after) : call;
}
