/* Prints expressions, with only the parentheses that they need. */
#include "lang/emit/printer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Around those of operator_precedence. */
enum { LEVEL_COMMA = -2, LEVEL_ASSIGN, LEVEL_CONDITIONAL, LEVEL_PREFIX = 11, LEVEL_POSTFIX };

static void print_at(printer *p, const node *n, int level);
static void print_use(printer *p, const node *n, int level, int use);

const char *fill_in(printer *p, const char *template, const char *keys, const char *const *values) {
    size_t size = strlen(template);
    for (const char *at = template; (at = strchr(at, '$')); at++) size += strlen(values[strchr(keys, at[1]) - keys]);
    char *filled = arena_take(&p->memory, size + 1), *to = filled;
    for (const char *from = template; *from; from++) {
        if (*from == '$')
            to = stpcpy(to, values[strchr(keys, *++from) - keys]);
        else
            *to++ = *from;
    }
    return filled;
}

/* ---- Constants ---- */

void print_string(printer *p, const char *bytes, size_t size) { add_quoted(&p->out, bytes, size); }

static void print_cast(printer *p, const type *t) {
    put_format(p, "(%s)", declaration(p, type_plain(&p->memory, t), ""));
}

static void print_integer(printer *p, const node *n) {
    const type *t = n->type;
    if (t->kind < TYPE_INT || t->kind > TYPE_ULONG) print_cast(p, t);
    const char *suffix = t->kind == TYPE_UINT ? "U" : t->kind == TYPE_LONG ? "L" : t->kind == TYPE_ULONG ? "UL" : "";
    int64_t value = (int64_t)n->integer;
    if (!is_signed(t))
        put_format(p, "%" PRIu64 "%s", n->integer, suffix);
    else if (value == INT64_MIN || value == INT32_MIN)
        put_format(p, "(%" PRId64 "%s - 1)", value + 1, suffix);
    else
        put_format(p, "%" PRId64 "%s", value, suffix);
}

static void print_real(printer *p, const node *n) {
    bool is_float = n->type->kind == TYPE_FLOAT;
    if (!isfinite(n->real)) {
        put(p, signbit(n->real) ? "-" : "");
        print_cast(p, n->type);
        /* Quotients are the one spelling that every GPU compiler takes as a constant. */
        if (p->target == LANG_CPU)
            put(p, isnan(n->real) ? "__builtin_nanf(\"\")" : "__builtin_inff()");
        else
            put(p, isnan(n->real) ? "(0.0f / 0.0f)" : "(1.0f / 0.0f)");
        return;
    }
    char digits[40];
    snprintf(digits, sizeof digits, "%.*g", is_float ? 9 : 17, n->real);
    put_format(p, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", is_float ? "f" : "");
}

/* ---- Lists ---- */

static void print_children(printer *p, const node *n) {
    for (size_t i = 0; i < n->count; i++) {
        put(p, i ? ", " : "");
        print_at(p, n->child[i], LEVEL_ASSIGN);
    }
}

static void print_zero(printer *p, const type *t) {
    if (is_vector(t) && p->target == LANG_OPENCL)
        put_format(p, "(%s)(0)", declaration(p, type_plain(&p->memory, t), ""));
    else
        put(p, !is_aggregate(t) && !is_vector(t) ? "0" : is_cplusplus(p) ? "{}" : "{0}");
}

void print_initializer(printer *p, const node *n) {
    if (n->kind == NODE_VECTOR && p->target != LANG_OPENCL) {
        put(p, "{");
        print_children(p, n);
        put(p, "}");
    } else if (n->kind != NODE_LIST) {
        print_at(p, n, LEVEL_ASSIGN);
    } else if (!n->count) {
        print_zero(p, n->type);
    } else {
        const record *r = n->type->record;
        put(p, "{");
        if (r && n->integer) put_format(p, ".%s = ", member_name(p, r, n->integer));
        for (size_t i = 0; i < n->count; i++) {
            put(p, i ? ", " : "");
            if (n->child[i])
                print_initializer(p, n->child[i]);
            else
                print_zero(p, r ? r->members.items[i].type : n->type->element);
        }
        put(p, "}");
    }
}

static void print_composite(printer *p, const node *n) {
    if (n->kind == NODE_VECTOR && p->target == LANG_OPENCL) {
        put(p, "(");
        print_cast(p, n->type);
        put(p, "(");
        print_children(p, n);
        put(p, "))");
        return;
    }
    const char *name = declaration(p, n->type, "");
    if (is_cplusplus(p))
        put(p, n->kind == NODE_LIST ? strchr(name, ' ') + 1 : name); /* without `struct` */
    else
        put_format(p, "(%s)", name);
    print_initializer(p, n);
}

/* ---- Calls ---- */

static void print_arguments(printer *p, const char *name, const node *n, const char *hidden) {
    put_format(p, "%s(", name);
    print_children(p, n);
    put_format(p, "%s%s)", *hidden && n->count ? ", " : "", hidden);
}

/* What a call does through its pointers, as far as the callee does not report it itself. */
static int use_by(const function *f) {
    const type *moved = f->result->kind ? f->result : f->variables.items[0]->type;
    bool is_aligned_move = !f->file && (!strncmp(f->name, "slc_vloada_", strlen("slc_vloada_")) ||
                                        !strncmp(f->name, "slc_vstorea_", strlen("slc_vstorea_")));
    if (is_aligned_move) return checked_alignment(type_size(type_vector(TYPE_HALF, moved->lanes)));
    if (!f->native[LANG_CPU] || !(f->effects & (EFFECT_READS | EFFECT_WRITES)) || f->effects & EFFECT_ITEM) return 0;
    return (f->effects & EFFECT_WRITES ? LANG_WRITES : 0) | (f->effects & EFFECT_READS ? LANG_READS : 0) |
           (f->effects & EFFECT_ORDERED ? LANG_IS_ATOMIC : 0);
}

static void print_object(printer *p, const node *n);

/* Other work-items may be writing the lanes that a swizzle leaves out. */
static void print_checked_lanes(printer *p, const node *vector, unsigned lanes) {
    put(p, "({ __auto_type slc_v = &");
    print_object(p, vector);
    for (unsigned lane = 0; lanes >> lane; lane++) {
        if (!(lanes >> lane & 1)) continue;
        put(p, "; ");
        begin_checked_object(p, vector, LANG_READS, !lane);
        put_format(p, "(%s)slc_v + %u)", declaration(p, type_scalar(vector->type->kind), "*"), lane);
    }
    put(p, "; *slc_v; })");
}

static void print_checked_call(printer *p, const node *n) {
    const function *f = n->function;
    put_format(p, "%s(", function_name(p, f));
    for (size_t i = 0; i < n->count; i++) {
        const type *t = n->child[i]->type;
        int use = is_pointer(t) && is_checked_space(p, t->element) ? use_by(f) : 0;
        bool is_checked = use;
        if (is_checked) begin_checked_pointer(p, n->child[i], use);
        if (f->lanes_read && is_checked_object(p, n->child[i]))
            print_checked_lanes(p, n->child[i], f->lanes_read);
        else
            print_at(p, n->child[i], LEVEL_ASSIGN);
        put(p, is_checked ? "), " : ", ");
    }
    const char *site = checked_site(p);
    put_format(p, "%s, %s)", dialect_of(p)->item_arguments, site);
}

void print_call(printer *p, const node *n) {
    const function *f = n->function;
    if (p->options->checked) {
        print_checked_call(p, n);
        return;
    }
    if (p->target != LANG_OPENCL || !f->spelling) {
        print_arguments(p, function_name(p, f), n, f->effects & EFFECT_ITEM ? dialect_of(p)->item_arguments : "");
        return;
    }
    for (const char *at = f->spelling; *at; at++) {
        if (*at == '$')
            print_at(p, n->child[*++at - '0'], LEVEL_ASSIGN);
        else
            text_add_bytes(&p->out, at, 1);
    }
}

static void print_barrier(printer *p, const node *n) {
    if (p->target == LANG_OPENCL) {
        print_arguments(p, "barrier", n, "");
    } else if (node_is_constant(n->child[0])) {
        put(p, "__syncthreads()");
    } else {
        print_arguments(p, "((void)", n, "");
        put(p, ", __syncthreads())");
    }
}

/* On the CPU its operand has been offered already (inline.c). */
static void print_sub_group(printer *p, const node *n) {
    static const char *const on_gpu[] = {"slc_sub_shuffle", "slc_sub_ballot", "slc_sub_meet",
                                         "slc_sub_members", "slc_sub_active", ""};
    if (p->target != LANG_CPU) {
        print_arguments(p, on_gpu[n->op], n, "");
    } else if (n->op == SUB_GROUP_SHUFFLE) {
        put_format(p, "slc_sub_shuffle(%s, ", declaration(p, n->type, ""));
        print_at(p, n->child[1], LEVEL_ASSIGN);
        put(p, ")");
    } else {
        put(p, n->op == SUB_GROUP_BALLOT ? "slc_sub_ballot()" : "slc_active");
    }
}

/* ---- Operators ---- */

static bool is_volatile_access(const node *n) {
    return n->type->qualifiers & QUALIFIER_VOLATILE && is_scalar(n->type) && n->kind != NODE_LANE && node_is_lvalue(n);
}

/* Constants are const in emitted code, and pointers never are. */
static bool needs_cast(const printer *p, const node *n) {
    bool takes_address = n->kind == NODE_ADDRESS || n->child[0]->type->kind == TYPE_ARRAY;
    if (takes_address) return p->target != LANG_OPENCL && n->type->element->space == SPACE_CONSTANT;
    return !type_equal(n->type, n->child[0]->type);
}

static int level_of(const node *n) {
    switch (n->kind) {
    case NODE_INTEGER:
        return (int64_t)n->integer < 0 || n->type->kind < TYPE_INT || n->type->kind > TYPE_ULONG ? LEVEL_PREFIX
                                                                                                 : LEVEL_POSTFIX;
    case NODE_REAL: return signbit(n->real) || !isfinite(n->real) ? LEVEL_PREFIX : LEVEL_POSTFIX;
    case NODE_UNARY:
    case NODE_CAST:
    case NODE_ADDRESS:
    case NODE_DEREFERENCE: return LEVEL_PREFIX;
    case NODE_BINARY: return n->op == ',' ? LEVEL_COMMA : operator_precedence(n->op);
    case NODE_ASSIGN: return LEVEL_ASSIGN;
    case NODE_CONDITIONAL: return LEVEL_CONDITIONAL;
    default: return LEVEL_POSTFIX;
    }
}

static void print_binary(printer *p, const node *n) {
    print_at(p, n->child[0], level_of(n));
    put_format(p, n->op == ',' ? "%s " : " %s ", token_spelling(n->op));
    print_at(p, n->child[1], level_of(n) + 1);
}

static void print_item(printer *p, const node *n) {
    static const char *const names[3][2] = {{"0", "x"}, {"1", "y"}, {"2", "z"}};
    put(p, fill_in(p, dialect_of(p)->queries[n->op], "dx", names[n->integer]));
}

static void print_conversion(printer *p, const node *n) {
    const type *from = n->child[0]->type;
    bool to_integer = is_integer(n->type) && n->type->kind != TYPE_BOOL;
    bool is_guarded = p->target == LANG_CPU && to_integer && is_floating(from);
    if (needs_cast(p, n)) print_cast(p, n->type);
    if (is_pointer(from) && to_integer) put(p, "(ulong)");
    if (is_guarded) put(p, begin_real_to_integer(p, from->kind, n->type->kind));
    print_at(p, n->child[0], LEVEL_PREFIX);
    if (is_guarded) put(p, ")");
}

/* An element of one of the C compiler's vectors has no address, and a store to one may write the others too. */
static void print_lane(printer *p, const node *n) {
    const variable *v = node_variable_of(n);
    bool is_in_memory = p->target == LANG_CPU && node_is_lvalue(n) &&
                        (!v || v->is_addressed || v->type->space || n->type->qualifiers & QUALIFIER_VOLATILE);
    if (is_in_memory) put_format(p, "((slc_%s_unaligned *)&", type_kind_name(n->type->kind));
    print_use(p, n->child[0], LEVEL_POSTFIX, 0);
    put_format(p, is_in_memory ? ")[%u]" : p->target == LANG_CPU ? "[%u]" : ".s%x", (unsigned)n->integer);
}

static void print_plain(printer *p, const node *n) {
    if (print_contracted(p, n)) return;
    switch (n->kind) {
    case NODE_INTEGER: print_integer(p, n); break;
    case NODE_REAL: print_real(p, n); break;
    case NODE_STRING: print_string(p, n->string, n->type->length - 1); break;
    case NODE_VARIABLE:
        put_format(p, n->variable->placement && n->variable->placement->is_indirect ? "(*%s)" : "%s",
                   variable_name(p, n->variable));
        break;
    case NODE_ITEM: print_item(p, n); break;
    case NODE_UNARY:
    case NODE_DEREFERENCE:
        put(p, n->kind == NODE_UNARY ? token_spelling(n->op) : "*");
        print_at(p, n->child[0], n->op == '-' ? LEVEL_POSTFIX : LEVEL_PREFIX);
        break;
    case NODE_BINARY: print_binary(p, n); break;
    case NODE_ASSIGN:
        print_use(p, n->child[0], LEVEL_PREFIX, LANG_WRITES | (n->op ? LANG_READS : 0));
        put_format(p, " %s= ", n->op ? token_spelling(n->op) : "");
        print_at(p, n->child[1], LEVEL_ASSIGN);
        break;
    case NODE_POSTFIX:
        print_use(p, n->child[0], LEVEL_POSTFIX, LANG_READS | LANG_WRITES);
        put(p, token_spelling(n->op));
        break;
    case NODE_CONDITIONAL:
        print_at(p, n->child[0], LEVEL_CONDITIONAL + 1);
        put(p, " ? ");
        print_at(p, n->child[1], LEVEL_CONDITIONAL);
        put(p, " : ");
        print_at(p, n->child[2], LEVEL_CONDITIONAL);
        break;
    case NODE_CAST: print_conversion(p, n); break;
    case NODE_ADDRESS:
        if (needs_cast(p, n)) print_cast(p, n->type);
        put(p, "&");
        print_use(p, n->child[0], LEVEL_PREFIX, 0);
        break;
    case NODE_INDEX:
        print_at(p, n->child[0], LEVEL_POSTFIX);
        put(p, "[");
        print_at(p, n->child[1], LEVEL_ASSIGN);
        put(p, "]");
        break;
    case NODE_LANE: print_lane(p, n); break;
    case NODE_MEMBER:
        print_use(p, n->child[0], LEVEL_POSTFIX, 0);
        put_format(p, ".%s", member_name(p, n->child[0]->type->record, n->integer));
        break;
    case NODE_CALL: print_call(p, n); break;
    case NODE_PRINT: print_arguments(p, "printf", n, ""); break;
    case NODE_BARRIER: print_barrier(p, n); break;
    case NODE_SUB_GROUP: print_sub_group(p, n); break;
    case NODE_GROUP:
        print_arguments(p, collective_name(p, n), n,
                        p->target == LANG_OPENCL ? "slc_exchange" : dialect_of(p)->item_arguments);
        break;
    default: print_composite(p, n); break;
    }
}

/* Emitted types lack the attributes of typedefs, so a packed struct stands in for one that lowers an alignment. */
static void print_object(printer *p, const node *n) {
    bool is_unaligned = p->target == LANG_CPU && (n->kind == NODE_DEREFERENCE || n->kind == NODE_INDEX) &&
                        type_is_complete(n->type) && type_alignment(n->type) < type_natural_alignment(n->type);
    if (is_unaligned) put_format(p, "((struct __attribute__((packed)) { %s; } *)&", declaration(p, n->type, "object"));
    print_plain(p, n);
    if (is_unaligned) put(p, ")->object");
}

/* `use` is what happens to the object, if `n` is one: nothing, where only its address or a part is wanted. */
static void print_use(printer *p, const node *n, int level, int use) {
    bool is_checked = use && is_checked_object(p, n);
    bool is_volatile = use && is_volatile_access(n), is_enclosed = is_volatile || is_checked || level_of(n) < level;
    if (is_enclosed) put(p, "(");
    if (is_volatile || is_checked) put(p, "*");
    if (is_volatile) put_format(p, "(%s)", declaration(p, n->type, "volatile *"));
    if (is_checked) begin_checked_object(p, n, use, true);
    if (is_volatile || is_checked) put(p, "&");
    print_object(p, n);
    if (is_checked) put(p, ")");
    if (is_enclosed) put(p, ")");
}

static void print_at(printer *p, const node *n, int level) { print_use(p, n, level, LANG_READS); }

void print_expression(printer *p, const node *n) { print_at(p, n, LEVEL_COMMA); }

void print_argument(printer *p, const node *n) { print_at(p, n, LEVEL_ASSIGN); }

void print_assigned(printer *p, const node *n) { print_use(p, n, LEVEL_PREFIX, LANG_WRITES); }
