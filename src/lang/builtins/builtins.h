/* The built-in functions. Each is written once, as a template in a table, and becomes a function of the
 * module for each set of types that it is called with. Most are written for scalars, and lifted to vectors. */
#ifndef SLUICE_LANG_BUILTINS_BUILTINS_H
#define SLUICE_LANG_BUILTINS_BUILTINS_H

#include "lang/compiler.h"

enum { MOST_PARAMETERS = 5 };

#define KIND(kind) (1U << (kind))
enum {
    INT32S = KIND(TYPE_INT) | KIND(TYPE_UINT),
    INT64S = KIND(TYPE_LONG) | KIND(TYPE_ULONG),
    SIGNEDS = KIND(TYPE_CHAR) | KIND(TYPE_SHORT) | KIND(TYPE_INT) | KIND(TYPE_LONG),
    INTEGERS = SIGNEDS | SIGNEDS << 1,
    HALF = KIND(TYPE_HALF),
    FLOAT = KIND(TYPE_FLOAT),
    DOUBLE = KIND(TYPE_DOUBLE),
    REALS = FLOAT | DOUBLE, /* such a row serves half too, by way of float, unless half.c has its own */
    NUMBERS = INTEGERS | HALF | REALS
};

typedef enum builtin_shape {
    LIFTED, /* the texts are for scalars, and a vector gets them lane by lane */
    WHOLE,  /* the body serves any number of lanes */
    SCALAR  /* there is no form for vectors */
} builtin_shape;

/* A signature is the result's letter, a colon, and a letter for each parameter. They follow from T, the call's type:
 *   T     itself                                   S     its element
 *   U, J  unsigned and signed integers like it     I     ints, with its lanes
 *   R     what comparing it gives                  W     integers twice as wide
 *   F     floating point of its size               V     a vector of S, with any lanes
 *   D     the type in the function's name          b, i, u, z, e, v  bool, int, uint, size_t, event_t, void
 * The rest are pointers, through which the call stores if the letter is a capital:
 *   P     to T, in any space                       Q     to I
 *   A, a  to S                                     H, h  to half
 *   G, g  to T in global memory                    L, l  to T in local memory
 *   E     to event_t                               X, x  to T in memory that work-items share
 *
 * The parameters are x, y, z, w and v. In a text:
 *   $T $S $U $J $I $R $W $D   those types        $N  the lanes     $B  an element's bits    $M  its mantissa's
 *   $MIN $MAX $DMIN $DMAX     integers' limits   $f  "f" for float $A  the first pointer's space
 *   $name $mode $sat          from the name; $mode is 0 to 3 for rte, rtz, rtp and rtn, or -1
 *   $suffix $round            the name's end, such as _sat_rtz; and its mode as PTX spells it
 *   $op $is_extreme           the name's last word; and 1 if that is min or max
 *   $K                        the letter for a PTX register that holds an element of 32 or 64 bits
 *   $private $local $generic  1 if the first pointer is to such memory, else 0
 *   $atomic                   atomic or atom, as drivers begin the names of atomics on T
 *   ${,text$}                 the text for each lane, joined by the character; inside, # is the lane and @ selects it
 *   $C                        the prefix of the target's C library functions */
typedef struct builtin_row {
    const char *names; /* with spaces between */
    const char *signature;
    unsigned kinds;                        /* of T's element */
    const char *body;                      /* in OpenCL C, for the targets that have no text below */
    const char *native, *cpu, *gpu, *cuda; /* in the target's language; the most specific one serves */
    const char *driver;                    /* likewise, for OpenCL drivers, if `opencl` is "" */
    const char *ptx;                       /* on half: the instruction, which serves vectors two lanes at a time */
    const char *opencl; /* how OpenCL C writes it, if not as a call by the same name; "" to use the body */
    builtin_shape shape;
    bool is_instruction;
    bool is_plain;                   /* it serves only names without a suffix */
    uint8_t least_lanes, most_lanes; /* zero for no limit */
    uint8_t lanes;                   /* T's, if the name alone says */
    lang_features needs;
    unsigned destinations; /* the kinds that D may have; zero for any */
    unsigned effects;      /* that the body does not show */
} builtin_row;

/* Each ends in a row without names. Those whose names begin with two underscores are for other built-ins. */
extern const builtin_row half_builtins[], math_builtins[], elementary_builtins[], integer_builtins[], vector_builtins[],
    memory_builtins[], atomic_builtins[], sub_group_builtins[];
/* All of them, in the order that they are searched, and then NULL. */
extern const builtin_row *const builtin_tables[];

/* A call, once it is resolved. */
typedef struct builtin_request {
    const builtin_row *row;
    const token *at;
    const char *name; /* without the parts below */
    type_kind destination;
    size_t named_lanes; /* zero if the name has none */
    int mode;
    bool saturates;
    const type *type; /* T */
    const type *result, *parameters[MOST_PARAMETERS];
    size_t count;
} builtin_request;

/* ---- resolve.c ---- */

node *check_builtin_call(compiler *c, const token *name, const node_list *arguments);
/* For the checker's own use. The arguments are values. */
node *call_builtin(compiler *c, const token *at, const char *name, size_t count, node *const *arguments);
/* NULL if no built-in has this name. */
const builtin_row *first_builtin_row(compiler *c, const char *name);
/* Zero if a built-in takes just these types, more if it needs conversions, and -1 if none takes them. */
int builtin_cost(compiler *c, const char *name, size_t count, node *const *arguments);
_Noreturn void refuse_call(compiler *c, const token *at, const char *name, size_t count, node *const *arguments);
void check_count(compiler *c, const token *name, const node_list *arguments, size_t least, size_t most);
/* Of a letter that is not a pointer or V. */
const type *signature_type(const builtin_request *r, char letter);

/* ---- work_item.c: NULL unless the name is one of the functions that have a node of their own ---- */

node *check_special_call(compiler *c, const token *name, const node_list *arguments);

/* ---- atomic.c: NULL unless the name is one of C11's, whose order and scope may be left out ---- */

node *check_atomic_call(compiler *c, const token *name, const node_list *given);

/* ---- clang.c: the __builtin_ functions ---- */

bool is_clang_builtin(compiler *c, const char *name);
/* After the name. */
node *parse_clang_builtin(compiler *c, const token *name);

/* ---- half.c ---- */

/* The template of a function on halves that calls its form for floats. */
const char *widened_body(compiler *c, const builtin_request *r);
/* The CUDA text of a row with `ptx`. */
const char *half_instructions(compiler *c, const builtin_request *r);

/* ---- on_cpu.c: each is for an instance that has just been given its body ---- */

void give_cpu_forms(compiler *c, const builtin_request *r, function *f);
void give_operator_cpu_form(compiler *c, function *f, int op); /* on vectors */

/* ---- instance.c ---- */

/* The module's function of this name and these types. A new one has no body, and no text for any target. */
function *find_instance(compiler *c, const char *name, const type *result, size_t count, const type *const *types);
void define_instance(compiler *c, function *f, node *value, const char *spelling);
node *parameter_of(compiler *c, const function *f, size_t index);
node *call_function(compiler *c, function *f, node *const *arguments);
function *instantiate(compiler *c, const builtin_request *r, const char *spelled);
/* One that calls `f`, and that is never inlined on the CPU. */
function *out_of_line(compiler *c, function *f);
void add_pending_body(compiler *c, function *f, const char *statements);
void parse_pending_bodies(compiler *c);

#endif
