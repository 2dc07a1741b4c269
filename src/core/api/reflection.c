/* What a program's OpenCL C declares: its kernels, and their parameters. */
#include "core/api/program.h"

static slc_status find_module(slc_program *program, slc_device *device, const void *info, const lang_module **found) {
    slc_status status =
        info ? handle_check(program, HANDLE_PROGRAM, "program", NULL) : fail(SLC_INVALID, "info is NULL");
    if (!status) status = handle_check(device, HANDLE_DEVICE, "device", ((const handle *)program)->context);
    return status ? status : program_checked(program, device, found);
}

static slc_status find_kernel(slc_program *program, slc_device *device, size_t index, const void *info,
                              const lang_kernel **found) {
    const lang_module *module;
    slc_status status = find_module(program, device, info, &module);
    if (status) return status;
    if (index >= lang_kernel_count(module))
        return fail(SLC_INVALID, "kernel is %zu, but the program has %zu", index, lang_kernel_count(module));
    *found = lang_kernel_at(module, index);
    return SLC_OK;
}

slc_status slc_program_describe(slc_program *program, slc_device *device, slc_program_info *info) {
    const lang_module *module;
    slc_status status = find_module(program, device, info, &module);
    if (!status) *info = (slc_program_info){lang_kernel_count(module), lang_variables_size(module), {0}};
    return answer(__func__, status);
}

slc_status slc_program_describe_kernel(slc_program *program, slc_device *device, size_t kernel, slc_kernel_info *info) {
    const lang_kernel *found;
    slc_status status = find_kernel(program, device, kernel, info, &found);
    if (status) return answer(__func__, status);
    const size_t *group = found->required_group;
    *info = (slc_kernel_info){.name = found->name,
                              .attributes = found->attributes,
                              .parameter_count = found->parameter_count,
                              .required_group = {group[0], group[1], group[2]},
                              .local_size = found->local_size,
                              .required_sub_group = found->required_sub_group};
    return SLC_OK;
}

static slc_parameter_kind kind_of(const lang_parameter *given) {
    if (given->image) return SLC_PARAMETER_IMAGE;
    if (given->is_layout) return SLC_PARAMETER_LAYOUT;
    if (given->is_sampler) return SLC_PARAMETER_SAMPLER;
    if (given->kind == LANG_POINTER) return given->is_constant ? SLC_PARAMETER_CONSTANT : SLC_PARAMETER_GLOBAL;
    return given->kind == LANG_LOCAL ? SLC_PARAMETER_LOCAL : SLC_PARAMETER_VALUE;
}

slc_status slc_program_describe_parameter(slc_program *program, slc_device *device, size_t kernel, size_t parameter,
                                          slc_parameter_info *info) {
    static const slc_access accesses[] = {SLC_READ, SLC_DISCARD, SLC_WRITE};
    const lang_kernel *found;
    slc_status status = find_kernel(program, device, kernel, info, &found);
    if (!status && parameter >= found->parameter_count)
        status = fail(SLC_INVALID, "parameter is %zu, but %s has %zu", parameter, found->name, found->parameter_count);
    if (status) return answer(__func__, status);
    const lang_parameter *given = &found->parameters[parameter];
    *info = (slc_parameter_info){.name = given->name,
                                 .type = given->type_name,
                                 .kind = kind_of(given),
                                 .access = given->image ? accesses[given->image_access] : 0,
                                 .size = given->size,
                                 .is_const = given->is_const && !given->image,
                                 .is_volatile = given->is_volatile,
                                 .is_restrict = given->is_restrict};
    return SLC_OK;
}
