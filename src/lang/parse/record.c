/* Structs, unions and enums. */
#include "base/arguments.h"
#include "lang/image.h"

ptrdiff_t find_member(const record *r, const char *name) {
    for (size_t i = 0; i < r->members.count; i++) {
        const member *m = &r->members.items[i];
        const record *inner = m->type->record;
        if (m->name ? m->name == name : inner && (find_member(inner, name) >= 0 || find_empty_member(inner, name)))
            return (ptrdiff_t)i;
    }
    return -1;
}

const member *find_empty_member(const record *r, const char *name) {
    for (size_t i = 0; i < r->empty_members.count; i++)
        if (r->empty_members.items[i].member.name == name) return &r->empty_members.items[i].member;
    return NULL;
}

static const type *make_record(compiler *c, const token *tag, bool is_union) {
    record *r = ARENA_NEW(c->memory, record);
    type *t = ARENA_NEW(c->memory, type);
    *t = (type){.kind = TYPE_RECORD, .lanes = 1, .record = r};
    *r = (record){.type = t, .alignment = 1, .id = c->module->record_count++, .is_union = is_union};
    if (tag) {
        r->name = tag->name->text;
        bind_name(c, tag, tag->name, BOUND_TAG)->type = t;
    }
    return t;
}

/* Until the record is laid out, a member's `offset` holds the alignment that an attribute asked for. */
static void add_member(compiler *c, record *r, const declarator *d) {
    const char *name = d->name ? d->name->text : NULL;
    if (peek(c, ':')) error_at(c, c->next, "bit-fields are not supported in OpenCL C");
    const type *t = d->type;
    check_not_image(c, d->at, t);
    if (t->kind == TYPE_ARRAY && !t->length) {
        if (!peek(c, ';') || c->next[1].kind != '}') error_at(c, d->at, "a flexible array member must be the last");
        t = empty_array(c, d->at, t->element);
    }
    if (d->is_function || !type_is_complete(t))
        error_at(c, d->at, "field has incomplete type %s", quote_type(c, d->type));
    if (d->type->space) error_at(c, d->at, "field may not be qualified with an address space");
    if (name && find_member(r, name) >= 0) error_at(c, d->at, "duplicate member '%s'", name);
    if (r->members.count == LIMIT_MEMBERS) limit_at(c, d->at, "members", LIMIT_MEMBERS);
    if (type_depth(d->type) >= r->depth) r->depth = type_depth(d->type) + 1;
    if (r->depth > LIMIT_NESTING) limit_at(c, d->at, "levels of nesting", LIMIT_NESTING);
    member m = {name, t, d->attributes.alignment, d->attributes.is_packed ? 1 : type_alignment(d->type)};
    LIST_ADD(c->memory, r->members, m);
}

static void parse_members(compiler *c, record *r) {
    while (!take(c, '}')) {
        if (take(c, ';')) continue;
        const token *first = c->next;
        specifiers s = parse_specifiers(c);
        if (take(c, ';')) {
            if (s.type->kind == TYPE_RECORD && !s.type->record->name)
                add_member(c, r, &(declarator){.at = first, .type = s.type, .attributes = s.attributes});
            continue;
        }
        do {
            declarator d = parse_declarator(c, &s);
            if (!d.name && !peek(c, ':')) error_at(c, d.at, "expected a member's name");
            add_member(c, r, &d);
        } while (take(c, ','));
        expect(c, ';');
    }
}

/* Targets lay a struct out again from its members' alignments, so the next member inherits an empty one's. */
static void set_empty_members_aside(compiler *c, record *r) {
    size_t kept = 0, inherited = 1;
    for (size_t i = 0; i < r->members.count; i++) {
        member m = r->members.items[i];
        if (m.alignment > inherited) inherited = m.alignment;
        if (type_is_empty(m.type)) {
            LIST_ADD(c->memory, r->empty_members, ((empty_member){m, kept}));
            continue;
        }
        m.alignment = inherited;
        r->members.items[kept++] = m;
        inherited = 1;
    }
    r->members.count = kept;
    r->has_no_members = !kept;
    if (kept) return;
    LIST_ADD(c->memory, r->members, ((member){NULL, type_scalar(TYPE_CHAR), 0, 1}));
    r->size = 1;
}

static void lay_out(compiler *c, const token *at, record *r, const attributes *given) {
    for (size_t i = 0; i < r->members.count; i++) {
        member *m = &r->members.items[i];
        if (given->is_packed) m->alignment = 1;
        if (m->offset > m->alignment) m->alignment = m->offset;
        if (at->pack && m->alignment > at->pack) m->alignment = at->pack;
        if (m->alignment > r->alignment) r->alignment = m->alignment;
        r->is_packed |= m->alignment < type_natural_alignment(m->type);
        m->offset = r->is_union ? 0 : round_up(r->size, m->alignment);
        size_t end = m->offset + (type_is_empty(m->type) ? 0 : type_size(m->type));
        if (end > r->size) r->size = end;
    }
    set_empty_members_aside(c, r);
    if (given->alignment > r->alignment) r->alignment = given->alignment;
    r->size = round_up(r->size, r->alignment);
    if (r->size > LIMIT_OBJECT_BYTES) limit_at(c, at, "bytes in an object", LIMIT_OBJECT_BYTES);
    r->is_complete = true;
    LIST_ADD(c->memory, c->module->records, r);
}

const type *parse_record(compiler *c) {
    const token *keyword = c->next++;
    bool is_union = keyword->kind == KEYWORD_UNION;
    attributes given = {0};
    parse_attributes(c, &given);
    const token *tag = peek(c, '{') ? NULL : expect(c, TOKEN_NAME);
    const binding *known = tag ? tag->name->tag : NULL;
    if (known && known->scope != c->scope && (peek(c, '{') || peek(c, ';'))) known = NULL;
    if (known && (known->type->kind != TYPE_RECORD || known->type->record->is_union != is_union))
        conflict_at(c, tag, known->at, "'%s' was declared as another kind of type", tag->name->text);
    const type *t = known ? known->type : make_record(c, tag, is_union);
    if (!take(c, '{')) return t;
    if (known && t->record->is_open) conflict_at(c, tag, known->at, "redefinition of '%s'", tag->name->text);
    t->record->is_open = true;
    parse_members(c, t->record);
    parse_attributes(c, &given);
    lay_out(c, keyword, t->record, &given);
    return t;
}

/* As gcc and clang choose: unsigned unless a value is negative, and no wider than it must be. */
static const type *enum_type(int64_t least, int64_t most, bool is_packed) {
    type_kind kind = (is_packed ? TYPE_CHAR : TYPE_INT) + (least >= 0);
    for (; kind < TYPE_LONG; kind += 2) {
        int64_t span = INT64_C(1) << (type_bits(type_scalar(kind)) - (least < 0));
        if (least >= -span && most < span) break;
    }
    return type_scalar(kind);
}

const type *parse_enum(compiler *c) {
    c->next++;
    attributes given = {0};
    parse_attributes(c, &given);
    const token *tag = peek(c, '{') ? NULL : expect(c, TOKEN_NAME);
    if (tag && !peek(c, '{')) {
        if (!tag->name->tag || !is_integer(tag->name->tag->type))
            error_at(c, tag, "'%s' is not a known enum", tag->name->text);
        return tag->name->tag->type;
    }
    expect(c, '{');
    int64_t least = 0, most = 0;
    uint64_t next = 0;
    do {
        const token *name = expect(c, TOKEN_NAME);
        parse_attributes(c, &(attributes){0});
        int64_t value = (int64_t)(take(c, '=') ? parse_integer_constant(c)->integer : next);
        type_kind kind = value == (int32_t)value ? TYPE_INT : value == (uint32_t)value ? TYPE_UINT : TYPE_LONG;
        bind_name(c, name, name->name, BOUND_CONSTANT)->constant = node_integer(c->memory, type_scalar(kind), value);
        if (value < least) least = value;
        if (value > most) most = value;
        next = (uint64_t)value + 1;
    } while (take(c, ',') && !peek(c, '}'));
    expect(c, '}');
    parse_attributes(c, &given);
    const type *t = enum_type(least, most, given.is_packed);
    if (tag) bind_name(c, tag, tag->name, BOUND_TAG)->type = t;
    return t;
}
