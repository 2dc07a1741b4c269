/* The OpenCL C front end and its emitters: all that the rest of the library sees of them.
 * A module is checked once and never changes, so any number of threads may read and emit it. */
#ifndef SLUICE_LANG_LANG_H
#define SLUICE_LANG_LANG_H

#include "base/text.h"
#include "lang/features.h"

typedef struct lang_module lang_module;
typedef struct lang_summary lang_summary; /* access.h */

typedef enum lang_parameter_kind {
    LANG_POINTER, /* to global or constant memory */
    LANG_LOCAL,
    LANG_INTEGER, /* a scalar */
    LANG_FLOATING,
    LANG_AGGREGATE /* a vector, struct or union */
} lang_parameter_kind;

/* A member of a struct. Nested structs are flattened, and an array of numbers or a vector is one field. */
typedef struct lang_field {
    const char *name; /* "position", "inner.mass" or "parts[1].id" */
    size_t offset, size;
    size_t lane_size; /* of each number in it; zero for a union or a pointer */
    bool is_floating;
} lang_field;

typedef struct lang_parameter {
    const char *name;
    const char *declaration; /* for messages: "global const float *x" */
    lang_parameter_kind kind;
    size_t offset, size;     /* in the argument block (base/arguments.h) */
    size_t alignment;        /* pointers: what the type pointed to needs */
    size_t access_alignment; /* pointers: the most that any access needs, which a cast may raise */
    /* Pointers: whether some launch may do so through it, or through any pointer derived from it. */
    bool is_read, is_written;
    size_t store_size; /* pointers: an element's size if the kernel does nothing with it but assign whole ones */
    bool is_const;     /* pointers: to const, or to constant memory */
    bool is_volatile, is_restrict; /* pointers: what it points to, and itself */
    bool is_constant;              /* pointers: to constant memory */
    bool is_unchanging; /* pointers: restrict and to const, so nothing that it reads changes while the kernel runs */
    /* An image is two parameters: a pointer to its pixels, which has these, and then its layout. */
    const char *image;    /* its type's name, or NULL */
    uint8_t image_access; /* 0 to read, 1 to write, 2 for both */
    uint8_t image_axes;   /* with an array's layers as one */
    bool is_layout, is_sampler;
    /* The number or vector that it is or points to. All zero for any other type. */
    bool is_floating, is_signed;
    size_t lanes, lane_size;
    size_t element_size; /* of the value, or of what it points to; zero for void and incomplete types */
    /* If that is a struct, its fields by rising offset. None if there would be more than 256. */
    const lang_field *fields;
    size_t field_count;
    const char *type_name; /* as slc_parameter_info has it */
} lang_parameter;

typedef struct lang_kernel {
    const char *name;
    const char *symbol;     /* of its entry in emitted code, for every target */
    const char *attributes; /* as slc_kernel_info has them */
    const lang_parameter *parameters;
    size_t parameter_count;
    size_t block_size;        /* where its last parameter ends, rounded up to 8 */
    size_t required_group[3]; /* reqd_work_group_size, or zeros */
    size_t weight;            /* roughly its operations, were every call inlined */
    size_t local_size;        /* of the local variables that it declares */
    /* It asks for a local id, a local size or a group, or uses local memory, a barrier or a group
     * function. Other kernels take any size, and may be cut anywhere. */
    bool uses_group;
    bool cooperates;   /* its groups' work-items meet: at a barrier, in local memory or in a group function */
    bool communicates; /* in any other way: by atomics, fences, volatile accesses, sub-groups or printf */
    bool fast_math, flushes_subnormals; /* as its module's */
    bool uses_printf, has_images;
    bool shares_variables; /* it can reach one at program scope that may change: such kernels are built together */
    uint32_t required_sub_group; /* or zero */
    const lang_summary *summary;
    lang_features needs; /* what a device must have to run it */
} lang_kernel;

typedef struct lang_source {
    const char *text;
    size_t size;
    const char *path, *flags; /* or NULL */
    const slc_header *headers;
    size_t header_count;
    bool is_spirv; /* `text` is a module of that */
} lang_source;

/* Preprocesses, parses and checks, for a device with these features. On SLC_BUILD_FAILED and
 * SLC_LIMIT the error message holds the diagnostics; a bad flag is SLC_INVALID. */
slc_status lang_compile_for(const lang_source *source, lang_features features, lang_module **module);
/* The same, for a device that has every feature. */
slc_status lang_compile(const char *source, size_t size, const char *path, const char *flags, lang_module **module);
/* Checks a source that may use what others define. The result has no kernels, and serves only lang_link. */
slc_status lang_compile_unit(const lang_source *source, lang_features features, lang_module **unit);
slc_status lang_link(const lang_module *const *units, size_t count, lang_features features, lang_module **module);
/* What any of its kernels needs. */
lang_features lang_needs(const lang_module *module);
/* Its warnings, or "". */
const char *lang_log(const lang_module *module);
/* Whether checking the source for a device with these features would give the same module. */
bool lang_suits(const lang_module *module, lang_features features);
void lang_free(lang_module *module);

size_t lang_kernel_count(const lang_module *module);
const lang_kernel *lang_kernel_at(const lang_module *module, size_t index);
/* The bytes of its variables in global memory. */
size_t lang_variables_size(const lang_module *module);
/* Whether the flags allow the target's compiler to relax floating-point rules. */
bool lang_fast_math(const lang_module *module);
/* Whether they ask for subnormal numbers to count as zero. Emitted code leaves that to the back end. */
bool lang_flushes_subnormals(const lang_module *module);
/* Whether its flags ask for correctly rounded division and square roots of floats. */
bool lang_needs_rounding(const lang_module *module);

/* ---- Emitted code ---- */

enum { LANG_MOST_PARTS = 16 };

typedef struct lang_emit_options {
    lang_target target;
    const lang_kernel *only; /* default: every kernel */
    lang_features lacking;   /* leaves out the kernels that need one of these */
    /* CUDA and HIP: the grid is one line of blocks in x, and the kernel works its group's id out
     * from that. For ranges with more groups in y or z than a grid has. */
    bool folded;
    /* CUDA and HIP, with `only`: the entry takes one table by value, of `merged` rows. A row is an
     * argument block of block_size bytes and then a uint64_t, its number of work-items.
     * blockIdx.y picks the row, and blocks past the row's own end do nothing. For launches of one
     * dimension with no offset. */
    size_t merged;
    /* With `merged`: the entry takes the address of the rows instead, however many they are. It reads its own before
     * it waits for the kernel ahead, so they must have been written before that one began. */
    bool indirect;
    /* CUDA and HIP: the compiler is told of each parameter that `is_unchanging`. Loads through those may move anywhere,
     * so the kernel cannot wait for the one ahead, and is never a dependent launch. */
    bool restricted;
    /* CUDA, with `only`: the entry is a function for lang_emit_fused (fused.h) to call. */
    bool is_member;
    /* OpenCL: each LANG_POINTER parameter is followed by a ulong, a byte offset to add to it. */
    bool pointer_offsets;
    /* OpenCL: the entry ends in a lang_packed_range, as two ulong2, in place of a lang_device_range. */
    bool packed_range;
    /* CPU: the size of the vectors to write for, or 1 to run work-items one by one. Default: this processor's */
    size_t vector_bytes;
    /* CPU: runs work-items side by side wherever that can be done, even if it looks slower. */
    bool always_gangs;
    /* CPU: the code may also be compiled this many times, with SLC_PART defined as 0, 1 and so on, and linked. */
    unsigned parts;
    /* CPU: the entry reports to its range's checker, and runs work-items one by one. */
    bool checked;
    /* CPU, with `only`: the kernel is this member, from 1, of a fused one (cpu/fused.h). `registers` then has the
     * number of each parameter's temporary, if that is kept in a register. */
    unsigned member;
    const uint8_t *registers;
    bool has_one_turn; /* with `member`: it is a grid-stride loop, and no work-item has a second turn */
} lang_emit_options;

slc_status lang_emit(const lang_module *module, const lang_emit_options *options, text *code);

/* NVRTC needs -std=c++20 for a kernel that initializes a union by any member but its first.
 * On CUDA, HIP and OpenCL an entry takes the kernel's parameters and then this, by value. It is
 * launched with no native offset, and a kernel that does not use its group guards against the
 * work-items that round the size up. Unused dimensions have size 1 and offset 0.
 * On CUDA and HIP a LANG_LOCAL parameter is a 64-bit offset into dynamic shared memory, and on
 * sm_90 and later every entry is safe to start as a dependent launch. On OpenCL it is a local pointer. */
typedef struct lang_device_range {
    uint64_t size[3], offset[3];
    uint32_t dimensions;
    uint32_t is_rounded : 1; /* CUDA: some group is not whole. Only then does the kernel guard. */
    /* CUDA: each group lets a dependent launch start, before it waits for the kernel ahead or after. Only a kernel that
     * cooperates or is fused heeds the second. */
    uint32_t triggers_early : 1, triggers_late : 1;
} lang_device_range;

/* The same, for drivers that allocate a copy of each argument at each launch, and are much slower over one of more than
 * 16 bytes. From the bottom, `shape` has by how much each of the three sizes was rounded up, and the dimensions. */
enum { LANG_EXCESS_BITS = 20 };
typedef struct lang_packed_range {
    uint64_t shape, offset[3];
} lang_packed_range;

/* Where checked code is. `item` is a global id. */
typedef struct lang_cpu_site {
    const char *file;
    uint32_t line;
    size_t item[3];
} lang_cpu_site;

/* An access's `use`: these flags, plus LANG_ALIGNMENT times the alignment that a GPU needs for it. */
enum {
    LANG_READS = 1,
    LANG_WRITES = 2,
    LANG_IN_LOCAL = 4,
    LANG_IS_GENERIC = 8,
    LANG_IS_ATOMIC = 16,
    LANG_ALIGNMENT = 32
};

/* What begins: a group, its next round after a barrier, a sub-group's part of that, or its next after an exchange.
 * Each is also the start of those after it. */
typedef enum lang_cpu_step { LANG_GROUP, LANG_ROUND, LANG_SUB_GROUP, LANG_EXCHANGE, LANG_STEPS } lang_cpu_step;

/* Each may leave the entry by a long jump. */
typedef struct lang_cpu_checker {
    /* Before an access to any memory but private. `parameter` is the one that the address plainly comes from, or the
     * number of such a local variable, or -1. */
    void (*access)(struct lang_cpu_checker *self, const lang_cpu_site *site, const void *address, size_t size, int use,
                   int parameter);
    /* The site's work-item has ended, or waits elsewhere, while others wait at the site's barrier. */
    void (*missed_barrier)(struct lang_cpu_checker *self, const lang_cpu_site *site);
    /* For each local variable, as the entry starts. Their numbers come after the parameters'. */
    void (*local)(struct lang_cpu_checker *self, int number, const char *name, const void *address, size_t size);
    void (*step)(struct lang_cpu_checker *self, lang_cpu_step step);
} lang_cpu_checker;

/* On the CPU an entry runs a box of the range: from `begin` up to `end`, counted from zero, in
 * groups if the kernel uses its group and otherwise in work-items. */
typedef struct lang_cpu_range {
    size_t dimensions, size[3], group[3], offset[3];
    lang_cpu_checker *checker; /* only checked code reads it */
} lang_cpu_range;

/* `local` holds the launch's local arguments and `scratch` the kernel's own needs. Both are aligned
 * to 128 and belong to the calling thread. */
typedef void lang_cpu_entry(const void *block, const lang_cpu_range *range, const size_t begin[3], const size_t end[3],
                            void *local, void *scratch);

/* Emitted C exports one of these for each kernel, under the kernel's symbol. */
typedef struct lang_cpu_kernel {
    lang_cpu_entry *entry;
    size_t scratch_size, scratch_per_item; /* a call needs the first, and the second for each work-item of a group */
    size_t stack_size;                     /* a generous estimate, without what printf and a checker take */
    size_t lanes;                          /* of its gangs, or 1 */
    bool may_be_fused;                     /* the C compiler has no say in how those round */
} lang_cpu_kernel;

/* The flags, ending in NULL, with which emitted C keeps OpenCL C's meaning and vectorizes under gcc
 * and clang: all but those that name the processor, the files and the kind of output. Libraries come last. */
const char *const *lang_cpu_flags(const lang_module *module);

#endif
