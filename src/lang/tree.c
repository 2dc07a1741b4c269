#include "lang/tree.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

node *node_make(arena *memory, node_kind kind, const type *t, size_t count, node *const *children) {
    node *made = arena_take(memory, sizeof(node) + count * sizeof(node *));
    made->kind = kind;
    made->type = t;
    made->count = (uint32_t)count;
    for (size_t i = 0; children && i < count; i++) {
        made->child[i] = children[i];
        if (children[i] && children[i]->depth >= made->depth) made->depth = children[i]->depth + 1;
    }
    return made;
}

node *node_copy(arena *memory, const node *original) {
    return arena_copy(memory, original, sizeof(node) + original->count * sizeof(node *));
}

node *node_integer(arena *memory, const type *t, uint64_t value) {
    node *made = node_make(memory, NODE_INTEGER, t, 0, NULL);
    unsigned spare = is_integer(t) ? 64 - type_bits(t) : 0;
    if (t->kind == TYPE_BOOL) value = value != 0;
    made->integer = is_signed(t) ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
    return made;
}

node *node_real(arena *memory, const type *t, double value) {
    node *made = node_make(memory, NODE_REAL, t, 0, NULL);
    made->real = t->kind == TYPE_HALF ? round_to_half(value) : t->kind == TYPE_FLOAT ? (float)value : value;
    return made;
}

node *node_variable(arena *memory, variable *v) {
    node *made = node_make(memory, NODE_VARIABLE, v->type, 0, NULL);
    made->variable = v;
    return made;
}

node *node_binary(arena *memory, int op, const type *t, node *left, node *right) {
    node *made = NODE(memory, NODE_BINARY, t, left, right);
    made->op = (uint8_t)op;
    return made;
}

node *node_assign(arena *memory, node *to, node *value) {
    return NODE(memory, NODE_ASSIGN, type_plain(memory, to->type), to, value);
}

node *node_declare(arena *memory, variable *v, node *initializer) {
    node *made = NODE(memory, NODE_DECLARE, NULL, initializer);
    made->variable = v;
    return made;
}

node *node_block(arena *memory, const node_list *statements) {
    return node_make(memory, NODE_BLOCK, NULL, statements->count, statements->items);
}

const node *node_whole(const node *lvalue) {
    while (lvalue->kind == NODE_MEMBER || lvalue->kind == NODE_LANE || lvalue->kind == NODE_SWIZZLE ||
           (lvalue->kind == NODE_INDEX && lvalue->child[0]->type->kind == TYPE_ARRAY))
        lvalue = lvalue->child[0];
    return lvalue;
}

variable *node_variable_of(const node *lvalue) {
    const node *whole = node_whole(lvalue);
    return whole->kind == NODE_VARIABLE ? whole->variable : NULL;
}

/* What a pointer is worked out from: another pointer, or the address of a whole object. */
static const node *pointer_root(const node *pointer) {
    for (;;) {
        bool is_offset = pointer->kind == NODE_BINARY && (pointer->op == '+' || pointer->op == '-');
        if (pointer->kind != NODE_ADDRESS && !is_offset && pointer->kind != NODE_CAST) return pointer;
        const node *inner = pointer->kind == NODE_ADDRESS ? node_whole(pointer->child[0]) : pointer;
        if (!inner->count || inner->kind == NODE_CALL || !is_pointer(inner->child[0]->type)) return pointer;
        pointer = inner->child[0];
    }
}

variable *pointer_origin(const node *pointer) {
    const node *root = pointer_root(pointer);
    return root->kind == NODE_VARIABLE ? root->variable : NULL;
}

variable *pointer_target(const node *pointer) {
    const node *root = pointer_root(pointer);
    bool is_decay = root->kind == NODE_CAST && root->child[0]->type->kind == TYPE_ARRAY;
    return root->kind == NODE_ADDRESS || is_decay ? node_variable_of(root->child[0]) : NULL;
}

bool node_is_lvalue(const node *n) {
    node_kind kind = node_whole(n)->kind;
    return kind == NODE_VARIABLE || kind == NODE_DEREFERENCE || kind == NODE_INDEX || kind == NODE_STRING;
}

size_t node_count(const node *n) {
    size_t count = !n ? 0 : n->kind == NODE_CALL && n->function->is_expression ? n->function->weight : 1;
    for (size_t i = 0; n && i < n->count; i++) count += node_count(n->child[i]);
    return count;
}

static unsigned effects_of_call(const function *f) {
    unsigned effects = f->effects & ~(unsigned)(EFFECT_GOTO | EFFECT_SWITCH | EFFECT_CALLS);
    return effects | (f->native[LANG_CPU] || f->reinterprets || f->is_expression || f->gang_form || f->is_out_of_line
                          ? 0
                          : EFFECT_CALLS);
}

static unsigned effects_of_kind(const node *n) {
    const variable *v;
    switch (n->kind) {
    case NODE_ITEM:
        return EFFECT_ITEM | (n->op >= ITEM_LOCAL_ID ? EFFECT_GROUP : 0) |
               (n->op >= ITEM_SUB_GROUP_SIZE ? EFFECT_SUB_GROUP : 0);
    case NODE_SUB_GROUP: return EFFECT_ITEM | EFFECT_GROUP | EFFECT_SUB_GROUP | EFFECT_EXCHANGE;
    case NODE_VARIABLE: return is_shared_space(n->type->space) ? EFFECT_READS : 0;
    case NODE_DEREFERENCE: return EFFECT_READS;
    case NODE_INDEX: return is_pointer(n->child[0]->type) ? EFFECT_READS : 0;
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        v = node_variable_of(n->child[0]);
        return !v || is_shared_space(v->type->space) ? EFFECT_WRITES : 0;
    case NODE_CALL: return effects_of_call(n->function);
    case NODE_PRINT: return EFFECT_PRINTS | EFFECT_ORDERED;
    case NODE_BARRIER: return EFFECT_BARRIER | EFFECT_GROUP;
    case NODE_GROUP: return EFFECT_COLLECTIVE | EFFECT_GROUP | EFFECT_ITEM;
    case NODE_DECLARE: return n->variable->type->space == SPACE_LOCAL ? EFFECT_GROUP | EFFECT_LOCALS : 0;
    case NODE_LOOP: return EFFECT_LOOPS;
    case NODE_SWITCH: return EFFECT_SWITCH;
    default: return 0;
    }
}

unsigned node_own_effects(const node *n) {
    unsigned effects = effects_of_kind(n);
    if (n->type && n->type->kind == TYPE_DOUBLE) effects |= EFFECT_DOUBLE;
    if (n->type && n->type->qualifiers & QUALIFIER_VOLATILE) effects |= EFFECT_ORDERED;
    return effects;
}

unsigned node_effects(const node *n) {
    if (!n) return 0;
    unsigned effects = node_own_effects(n);
    for (size_t i = 0; i < n->count; i++) effects |= node_effects(n->child[i]);
    return effects;
}

const char *portable_name(arena *memory, const char *name) {
    const char *at = name;
    while (*at && *at != '$' && !(*at & 0x80)) at++;
    if (!*at) return name;
    char *escaped = arena_take(memory, 3 * strlen(name) + 2), *to = escaped;
    *to++ = '0'; /* which starts no identifier */
    for (at = name; *at; at++) to += snprintf(to, 4, isalnum((unsigned char)*at) ? "%c" : "_%02x", (unsigned char)*at);
    return escaped;
}

void add_quoted(text *to, const char *bytes, size_t size) {
    text_add(to, "\"");
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte == '\n')
            text_add(to, "\\n");
        else if (byte == '"' || byte == '\\' || byte == '?')
            text_format(to, "\\%c", byte);
        else
            text_format(to, byte < ' ' || byte > '~' ? "\\%03o" : "%c", byte);
    }
    text_add(to, "\"");
}

int operator_precedence(int op) {
    switch (op) {
    case TOKEN_OR: return 1;
    case TOKEN_AND: return 2;
    case '|': return 3;
    case '^': return 4;
    case '&': return 5;
    case TOKEN_EQUAL:
    case TOKEN_NOT_EQUAL: return 6;
    case '<':
    case '>':
    case TOKEN_LESS_EQUAL:
    case TOKEN_GREATER_EQUAL: return 7;
    case TOKEN_SHIFT_LEFT:
    case TOKEN_SHIFT_RIGHT: return 8;
    case '+':
    case '-': return 9;
    case '*':
    case '/':
    case '%': return 10;
    default: return 0;
    }
}
