/* What keeps the front end's stack, time and memory bounded. Passing one is SLC_LIMIT.
 * docs/limits.md lists them. */
#ifndef SLUICE_LANG_BOUNDS_H
#define SLUICE_LANG_BOUNDS_H

enum {
    LIMIT_SOURCE_BYTES = 64 << 20,   /* of a source and all that it includes */
    LIMIT_INCLUDE_DEPTH = 200,       /* files open at once */
    LIMIT_INCLUDES = 1 << 16,        /* in all */
    LIMIT_EXPANDED_TOKENS = 1 << 21, /* made or copied by all macro expansions together */
    LIMIT_NESTING = 256,             /* of brackets, statements, types, macro arguments and calls */
    LIMIT_DEDUCTIONS = 4,            /* __auto_type within the initializer of another, each of which is read twice */
    LIMIT_TREE_DEPTH = 2048,         /* operators in one chain, or branches of one else-if */
    LIMIT_PARAMETERS = 1024,         /* of a function or a macro; and overloads of one name */
    LIMIT_MEMBERS = 4096,            /* of a struct or union */
    LIMIT_OBJECT_BYTES = 1 << 30,    /* of one type */
    LIMIT_INITIALIZER = 1 << 22,     /* elements that all initializers span together */
    LIMIT_PRIVATE_BYTES = 1 << 20,   /* of a work-item's variables, along any chain of calls */
    LIMIT_SPIRV_IDS = 1 << 22,       /* as its specification has it */
    LIMIT_SPIRV_TEXT = 1 << 29,      /* bytes formatted on the way from SPIR-V to OpenCL C */
    LIMIT_INLINED_NODES = 1 << 20    /* of a kernel, once the functions that synchronize are inlined */
};

#endif
