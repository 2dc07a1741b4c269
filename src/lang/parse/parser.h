/* A recursive-descent parser that checks as it goes. The parse_ functions read tokens; the check_ functions
 * build typed nodes from checked operands, and blame the token `at`. */
#ifndef SLUICE_LANG_PARSE_PARSER_H
#define SLUICE_LANG_PARSE_PARSER_H

#include "lang/compiler.h"

typedef enum binding_kind { BOUND_VARIABLE, BOUND_FUNCTION, BOUND_CONSTANT, BOUND_TYPE, BOUND_TAG } binding_kind;

typedef struct binding {
    binding_kind kind;
    unsigned scope;
    symbol *name;
    struct binding *hidden;
    const token *at; /* NULL if the language defines it */
    union {
        variable *variable;
        function *function;
        node *constant;
        const type *type;
    };
} binding;

typedef struct label {
    const token *first_seen;
    uint32_t id;
    bool is_defined;
} label;

typedef struct function_state {
    function *function;
    node_list temporaries; /* declarations to put before the statement being read */
    LIST(symbol *) labels;
    unsigned image_calls;
    unsigned loops, branches, enclosures; /* the last counts statement expressions */
    struct switch_state *in_switch;
} function_state;

typedef struct attributes {
    size_t alignment, vector_lanes, vector_size, required_group[3];
    const char *hints; /* those for kernels that change nothing, spelt out and each after a space; or NULL */
    uint64_t unroll;
    uint32_t required_sub_group;
    bool is_packed, is_overloadable;
} attributes;

typedef struct specifiers {
    const type *type;
    const token *named; /* the typedef's name, or the keyword before a tag; or NULL */
    attributes attributes;
    bool is_typedef, is_static, is_extern, is_inline, is_kernel;
} specifiers;

typedef struct parameter {
    const token *at;
    symbol *name; /* may be NULL */
    const type *type;
    const token *named; /* of its specifiers */
    const type *base;   /* likewise, their type */
} parameter;

typedef struct declarator {
    const token *at;
    symbol *name;     /* may be NULL */
    const type *type; /* of a function, its result */
    attributes attributes;
    bool is_function;
    LIST(parameter) parameters;
} declarator;

/* ---- Tokens ---- */

static inline bool peek(const compiler *c, int kind) { return c->next->kind == kind; }
static inline bool take(compiler *c, int kind) { return peek(c, kind) && c->next++; }
/* A punctuator or a name. */
const token *expect(compiler *c, int kind);
/* From an opening parenthesis to just after its partner. */
void skip_parentheses(compiler *c);

/* ---- spelling.c ---- */

/* After the name of work_group_size_hint or vec_type_hint. */
void parse_kernel_hint(compiler *c, const token *name, attributes *found);
/* A kernel's parameter's type, as clGetKernelArgInfo gives it. */
const char *spell_parameter_type(compiler *c, const parameter *p);

/* ---- scope.c ---- */

void open_scope(compiler *c);
void close_scope(compiler *c);
binding *bind_name(compiler *c, const token *at, symbol *name, binding_kind kind);
/* Of this kind in the innermost scope, or NULL. */
const binding *bound_here(const compiler *c, const symbol *name, binding_kind kind);
void bind_standard_names(compiler *c);
variable *add_variable(compiler *c, function *owner, const char *name, const type *t);
/* A variable that lasts for the current statement. */
node *make_temporary(compiler *c, const type *t);

/* ---- Types, declarations and statements ---- */

bool starts_type(const token *t);
specifiers parse_specifiers(compiler *c);
declarator parse_declarator(compiler *c, const specifiers *base);
const type *parse_type_name(compiler *c);
void parse_attributes(compiler *c, attributes *found);
const type *parse_record(compiler *c);
const type *parse_enum(compiler *c);
/* The member that is `name`, or the anonymous one that holds it; -1 if none. */
ptrdiff_t find_member(const record *r, const char *name);
const type *check_array(compiler *c, const token *at, const type *element, size_t length);
const type *empty_array(compiler *c, const token *at, const type *element);
/* One that takes no room, or NULL. */
const member *find_empty_member(const record *r, const char *name);
/* Adds to `statements`, which is NULL at program scope. */
void parse_declaration(compiler *c, node_list *statements);
/* Completes an array of unknown length. */
node *parse_initializer(compiler *c, const type **t);
/* In the scope that holds the parameters. */
void parse_body(compiler *c, function *f);
node *parse_statement(compiler *c);
node *located(compiler *c, const token *at, node *statement);

/* ---- Expressions: these may give arrays and swizzles, which check_value resolves ---- */

node *parse_expression(compiler *c);
node *parse_assignment(compiler *c);
/* After the opening parenthesis. With `callee`, each is converted to its parameter's type. */
node_list parse_arguments(compiler *c, const function *callee);
node *parse_integer_constant(compiler *c);
/* A constant from zero to `limit`. */
size_t parse_size(compiler *c, const char *what, size_t limit);
node *parse_literal(compiler *c);
/* `bytes` ends in a NUL, and lasts as long as the module. */
node *make_string(compiler *c, const char *bytes, size_t size);

/* ---- conversion.c ---- */

const char *quote_type(compiler *c, const type *t);
/* `role` names what has the type. */
void check_object(compiler *c, const token *at, const type *t, const char *role);
node *check_value(compiler *c, const token *at, node *n);
/* Any number to any scalar number, a scalar to a vector, or between pointers and integers, unchecked. */
node *convert(compiler *c, node *n, const type *to);
node *check_conversion(compiler *c, const token *at, node *n, const type *to); /* as by assignment */
bool converts_implicitly(const node *n, const type *to);
node *check_cast(compiler *c, const token *at, node *n, const type *to);
node *check_truth(compiler *c, const token *at, node *n);
const type *promoted(const type *t);
bool is_null_pointer(const node *n);

/* ---- operator.c ---- */

node *check_unary(compiler *c, const token *at, int op, node *operand);
node *check_binary(compiler *c, const token *at, int op, node *left, node *right);
node *check_conditional(compiler *c, const token *at, node *condition, node *then, node *otherwise);
/* `first` may be NULL. */
node *sequence(compiler *c, node *first, node *second);

/* ---- lvalue.c ---- */

node *check_address(compiler *c, const token *at, node *n);
node *check_dereference(compiler *c, const token *at, node *n);
node *check_index(compiler *c, const token *at, node *base, node *index);
/* The object of type `t` so many bytes after a pointer into the same address space. */
node *object_at(compiler *c, const token *at, node *base, size_t offset, const type *t);
node *check_member(compiler *c, const token *name, node *n);
node *check_assignment(compiler *c, const token *at, int op, node *to, node *value);
node *check_postfix(compiler *c, const token *at, node *n);
node *check_compound_literal(compiler *c, node *initializer);
/* Something that may be evaluated again and again. What must happen once is appended to `*before`. */
node *evaluate_once(compiler *c, node *n, node **before);

/* The same place, found without side effects. */
node *locate_once(compiler *c, node *place, node **before);

/* ---- vector.c ---- */

node *lane_of(compiler *c, node *vector, size_t lane);
node *check_swizzle(compiler *c, const token *name, node *vector);
node *swizzle_value(compiler *c, node *swizzle);
node *splat(compiler *c, node *scalar, const type *to);
node *check_vector_literal(compiler *c, const token *at, const type *t, const node_list *parts);
/* The operands have one vector type. `right` is NULL for a unary operator. */
node *vector_operation(compiler *c, const token *at, int op, node *left, node *right);

/* The same for + - * and / on halves, which may be scalars. */
node *half_operation(compiler *c, int op, node *left, node *right);

static inline size_t swizzled_lane(const node *swizzle, size_t lane) { return swizzle->integer >> 4 * lane & 15; }

/* ---- function.c ---- */

/* A function of the user's with no parameters yet, which becomes the last of its name. */
function *add_function(compiler *c, const token *at, symbol *name, const type *result);
function *declare_function(compiler *c, const specifiers *s, const declarator *d);
void define_function(compiler *c, function *f, const declarator *d);
/* After the name, which `visible` has. */
node *parse_call(compiler *c, const token *name, function *visible);

/* ---- recovery.c ---- */

/* Calls `parse` for a statement or a declaration, and skips that if it has an error. */
void parse_or_skip(compiler *c, void (*parse)(compiler *c, node_list *items), node_list *items);

/* ---- warnings.c: each is called just after what it looks at has been read ---- */

void warn_of_condition(compiler *c, const token *first, const node *condition);
void warn_of_empty_body(compiler *c); /* after an if's condition */
void warn_if_unused(compiler *c, const token *at, const node *value);
void warn_of_conversion(compiler *c, const token *at, const node *n, const type *to);
void warn_of_subscript(compiler *c, const token *at, const node *array, const node *index);
void warn_of_returned(compiler *c, const token *at, const node *value);
void warn_of_function(compiler *c, const function *f);

/* ---- outline.c ---- */

node *parse_statement_expression(compiler *c);

/* ---- assembly.c ---- */

bool starts_assembly(const token *t);
node *parse_assembly(compiler *c);

/* ---- printf.c ---- */

node *check_printf(compiler *c, const token *at, const node_list *arguments);

#endif
