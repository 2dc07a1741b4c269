/* C99's initializers, with designators and left-out braces, reduced to lists by position. */
#include "lang/parse/parser.h"

/* An object being initialized: as a whole, or part by part. */
typedef struct slot {
    const type *type;
    node *whole;
    LIST(struct slot *) parts; /* NULL where nothing was given */
    size_t last;               /* the part named last, which is the one that a union keeps */
} slot;

static void fill_parts(compiler *c, slot *s, size_t index, bool is_braced, node **unused);

static size_t capacity_of(const type *t) {
    if (t->kind == TYPE_ARRAY) return t->length ? t->length : SIZE_MAX;
    return t->record->members.count;
}

static slot *part_of(compiler *c, slot *s, size_t index) {
    while (s->parts.count <= index) {
        if (++c->initializer_elements > LIMIT_INITIALIZER)
            limit_at(c, c->next, "initialized elements", LIMIT_INITIALIZER);
        LIST_ADD(&c->scratch, s->parts, NULL);
    }
    s->whole = NULL;
    s->last = index;
    if (!s->parts.items[index]) {
        s->parts.items[index] = ARENA_NEW(&c->scratch, slot);
        s->parts.items[index]->type = s->type->record ? s->type->record->members.items[index].type : s->type->element;
    }
    return s->parts.items[index];
}

static bool takes_string(const type *t) {
    return t->kind == TYPE_ARRAY && is_scalar(t->element) &&
           (t->element->kind == TYPE_CHAR || t->element->kind == TYPE_UCHAR);
}

static void fill_string(compiler *c, const token *at, slot *s, const node *string) {
    if (string->type->length - 1 > capacity_of(s->type))
        error_at(c, at, "initializer-string for char array is too long");
    for (size_t i = 0; i < string->type->length && i < capacity_of(s->type); i++)
        part_of(c, s, i)->whole =
            node_integer(c->memory, type_scalar(s->type->element->kind), (uint64_t)string->string[i]);
}

static node *zero_of(compiler *c, const type *t) {
    return check_conversion(c, c->next, node_integer(c->memory, type_scalar(TYPE_INT), 0), t);
}

static node *parse_braced_vector(compiler *c, const type *t) {
    const token *at = c->next;
    node_list parts = {0};
    size_t lanes = 0;
    while (!peek(c, '}')) {
        node *part = check_value(c, at, parse_assignment(c));
        LIST_ADD(&c->scratch, parts, part);
        lanes += part->type->lanes;
        if (!take(c, ',')) break;
    }
    for (; lanes < t->lanes; lanes++) LIST_ADD(&c->scratch, parts, zero_of(c, type_scalar(t->kind)));
    return check_vector_literal(c, at, type_plain(c->memory, t), &parts);
}

static void end_element(compiler *c) {
    if (!peek(c, '}')) expect(c, ',');
}

static void fill(compiler *c, slot *s, node **unused);

static void fill_braced(compiler *c, slot *s) {
    node *unused = NULL;
    *s = (slot){.type = s->type};
    if (is_vector(s->type))
        s->whole = parse_braced_vector(c, s->type);
    else if (is_aggregate(s->type) && !(takes_string(s->type) && peek(c, TOKEN_STRING)))
        fill_parts(c, s, 0, true, &unused);
    else if (peek(c, '}'))
        s->whole = zero_of(c, s->type);
    else
        fill(c, s, &unused);
    if (!take(c, '}')) error_at(c, c->next, "excess elements in initializer");
}

/* Takes one element and its comma. `*unused` is a value that has been read but not placed. */
static void fill(compiler *c, slot *s, node **unused) {
    const token *at = c->next;
    nest(c, at);
    if (!*unused && take(c, '{')) {
        fill_braced(c, s);
        end_element(c);
    } else {
        node *value = *unused ? *unused : parse_assignment(c);
        *unused = NULL;
        if (takes_string(s->type) && value->kind == NODE_STRING) {
            fill_string(c, at, s, value);
            end_element(c);
        } else if (s->type->kind == TYPE_ARRAY || (s->type->kind == TYPE_RECORD && !type_equal(s->type, value->type))) {
            *unused = value;
            fill_parts(c, s, 0, false, unused);
        } else {
            s->whole = check_conversion(c, at, value, s->type);
            end_element(c);
        }
    }
    unnest(c);
}

static bool is_repeatable(const node *n) {
    if (!n) return true;
    if (n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX ||
        (n->kind == NODE_CALL && (n->function->file || n->function->effects)))
        return false;
    for (size_t i = 0; i < n->count; i++)
        if (!is_repeatable(n->child[i])) return false;
    return true;
}

/* For a range of elements: gives `to` what was given to `from`. */
static void overlay(compiler *c, const token *at, slot *to, const slot *from) {
    if (from->whole && !is_repeatable(from->whole))
        error_at(c, at, "the value for a range of elements cannot have side effects");
    if (from->whole) *to = (slot){.type = to->type, .whole = from->whole};
    for (size_t i = 0; !from->whole && i < from->parts.count; i++)
        if (from->parts.items[i]) overlay(c, at, part_of(c, to, i), from->parts.items[i]);
    to->last = from->last;
}

/* The braces for the members at this place that take no room. */
static void skip_empty_members(compiler *c, const record *r, size_t place) {
    for (size_t i = 0; r && i < r->empty_members.count; i++) {
        if (r->empty_members.items[i].place != place || !peek(c, '{') || c->next[1].kind != '}') continue;
        c->next += 2;
        end_element(c);
    }
}

static bool starts_designator(const compiler *c) { return peek(c, '.') || peek(c, '['); }

/* Initializes what the designators name, and returns the place after it. */
static size_t designate(compiler *c, slot *s, node **unused) {
    const token *at = c->next;
    const record *r = s->type->record;
    if (c->next++->kind == '[' ? s->type->kind != TYPE_ARRAY : !r)
        error_at(c, at, "this designator cannot initialize type %s", quote_type(c, s->type));
    size_t index, first = SIZE_MAX;
    if (!r) {
        index = parse_size(c, "an array designator", capacity_of(s->type) - 1);
        if (take(c, TOKEN_ELLIPSIS))
            first = index, index = parse_size(c, "an array designator", capacity_of(s->type) - 1);
        if (first != SIZE_MAX && first > index) error_at(c, at, "this designator's range is empty");
        expect(c, ']');
    } else {
        const char *name = expect(c, TOKEN_NAME)->name->text;
        ptrdiff_t found = find_member(r, name);
        if (found < 0) error_at(c, at + 1, "no member named '%s' in %s", name, quote_type(c, s->type));
        index = (size_t)found;
        if (!r->members.items[index].name) c->next = at; /* it is further in */
    }
    slot *part = part_of(c, s, index);
    if (first < index) *part = (slot){.type = part->type};
    if (starts_designator(c)) {
        fill_parts(c, part, designate(c, part, unused), false, unused);
    } else {
        expect(c, '=');
        fill(c, part, unused);
    }
    for (size_t i = first; i < index; i++) overlay(c, at, part_of(c, s, i), part);
    return index + 1;
}

static void fill_parts(compiler *c, slot *s, size_t index, bool is_braced, node **unused) {
    size_t capacity = s->type->record && s->type->record->is_union ? 1 : capacity_of(s->type);
    for (;;) {
        if (!*unused) skip_empty_members(c, s->type->record, index);
        if (!*unused && peek(c, '}')) return;
        if (!*unused && starts_designator(c)) {
            if (!is_braced) return;
            index = designate(c, s, unused);
        } else {
            if (index >= capacity) return;
            fill(c, part_of(c, s, index++), unused);
        }
    }
}

static node *finish(compiler *c, const slot *s) {
    if (!s || s->whole) return s ? s->whole : NULL;
    bool is_union = s->type->record && s->type->record->is_union && s->parts.count;
    size_t first = is_union ? s->last : 0, count = is_union ? 1 : s->parts.count;
    node **parts = arena_take(&c->scratch, count * sizeof *parts);
    for (size_t i = 0; i < count; i++) parts[i] = finish(c, s->parts.items[first + i]);
    node *list = node_make(c->memory, NODE_LIST, type_plain(c->memory, s->type), count, parts);
    list->integer = first;
    return list;
}

node *parse_initializer(compiler *c, const type **t) {
    const token *at = c->next;
    slot s = {.type = *t};
    if ((*t)->kind != TYPE_ARRAY && !type_is_complete(*t))
        error_at(c, at, "cannot initialize incomplete type %s", quote_type(c, *t));
    if (take(c, '{')) {
        fill_braced(c, &s);
    } else {
        node *value = parse_assignment(c);
        if (takes_string(*t) && value->kind == NODE_STRING)
            fill_string(c, at, &s, value);
        else if ((*t)->kind == TYPE_ARRAY)
            error_at(c, at, "array initializer must be an initializer list");
        else
            return check_conversion(c, at, value, *t);
    }
    if ((*t)->kind == TYPE_ARRAY && !(*t)->length) {
        if (!s.parts.count) error_at(c, at, "an array's size must be greater than zero");
        s.type = *t = check_array(c, at, (*t)->element, s.parts.count);
    }
    return finish(c, &s);
}
