/* Programs, kernels and samplers. A built program has one `entry` for each of its kernels, and a cl_kernel is only a
 * set of arguments for an entry. So new kernel objects cost no build, and replay does not tell them from the old. */
#ifndef SLUICE_FRONT_OPENCL_KERNEL_H
#define SLUICE_FRONT_OPENCL_KERNEL_H

#include "front/opencl/binary.h"
#include "front/opencl/command.h"

/* A parameter as OpenCL counts them. An image is two of the runtime's. */
typedef struct parameter {
    slc_parameter_info info;
    size_t slot;         /* its first slc_arg */
    size_t value_offset; /* in a kernel's `values` */
} parameter;

typedef struct entry {
    slc_kernel *native;
    slc_kernel_info info;
    parameter *parameters;
    size_t parameter_count, values_size;
} entry;

struct _cl_program { /* NOLINT(bugprone-reserved-identifier): Khronos's headers name these structs */
    object object;
    char *source;   /* NULL unless it was made from one */
    uint32_t *il;   /* likewise, from SPIR-V */
    size_t il_size; /* in bytes */
    bool is_linked; /* it was made by clLinkProgram */

    pthread_mutex_t lock; /* owns the rest. While there are kernels, nothing but their count changes. */
    binary binary;
    cl_build_status status;
    char *options, *log;
    char *constants;       /* flags for the specialization constants that have been set, or NULL */
    slc_program **objects; /* one for each of the binary's units, or NULL until they are needed */
    slc_program *executable;
    entry *entries;
    size_t entry_count, kernel_count, variables_size;
};

/* The memory object that an argument names. A kernel keeps none alive. */
typedef struct binding {
    cl_mem memory;
    uint32_t generation;
    bool is_set;
} binding;

struct _cl_kernel { /* NOLINT(bugprone-reserved-identifier) */
    object object;
    cl_program program; /* held */
    const entry *entry;
    /* One allocation. OpenCL lets one thread at a time set arguments. */
    slc_arg *args; /* lacking the addresses of memory objects */
    binding *bindings;
    char *values;
    size_t unset_count;
};

struct _cl_sampler { /* NOLINT(bugprone-reserved-identifier) */
    object object;
    cl_bool is_normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    property_list properties;
};

/* ---- program.c ---- */

/* With no contents. NULL for want of memory. */
cl_program program_create(cl_context context);
/* Under its lock: frees what building made, but for the binary. */
void program_clear(cl_program program);

/* ---- Kernels and samplers ---- */

cl_int kernel_clone(cl_kernel from, cl_kernel *made);
/* These three check the handle too. */
cl_int kernel_check_index(cl_kernel kernel, cl_uint index);
cl_int kernel_set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value);
cl_int kernel_set_pointer(cl_kernel kernel, cl_uint index, const void *pointer);
/* The argument for a parameter that is a value. It may point into the kernel. */
slc_arg kernel_value(cl_kernel kernel, const parameter *of, const void *value);
cl_int kernel_check_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value);
/* Builds it for the device, which is what tells. */
cl_int kernel_group_limit(cl_kernel kernel, size_t *limit);
/* As slc_sampler takes them. */
uint32_t sampler_flags(cl_sampler sampler);

/* ---- launch.c ---- */

cl_int launch_take_range(cl_uint dimensions, const size_t *offset, const size_t *size, const size_t *group,
                         slc_range *range);
cl_int launch_check_set(cl_kernel kernel);
/* If that argument is a memory object, puts its address in `arg`. */
cl_int launch_bind(const command *next, cl_kernel kernel, size_t index, slc_arg *arg);
cl_int submit_launch(command *next, cl_kernel kernel, const slc_range *range);
/* OpenCL's code for a launch that the runtime has refused. */
cl_int launch_refuse(cl_kernel kernel, const slc_range *range, slc_status status);

#endif
