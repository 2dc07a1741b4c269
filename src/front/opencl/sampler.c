/* The calls on samplers. To the runtime a sampler is a number. */
#include "front/opencl/kernel.h"

uint32_t sampler_flags(cl_sampler sampler) {
    static const uint32_t modes[] = {SLC_ADDRESS_NONE, SLC_ADDRESS_CLAMP_TO_EDGE, SLC_ADDRESS_CLAMP, SLC_ADDRESS_REPEAT,
                                     SLC_ADDRESS_MIRRORED_REPEAT};
    return (sampler->is_normalized ? SLC_NORMALIZED_COORDS : 0) | modes[sampler->addressing - CL_ADDRESS_NONE] |
           (sampler->filter == CL_FILTER_LINEAR ? SLC_FILTER_LINEAR : SLC_FILTER_NEAREST);
}

static void destroy(void *self) {
    cl_context context = ((cl_sampler)self)->object.context;
    object_free(self);
    object_drop(context);
}

/* The properties take the place of the three arguments that they name. */
static cl_int create(cl_context context, const cl_sampler_properties *properties, cl_properties is_normalized,
                     cl_properties addressing, cl_properties filter, cl_sampler *made) {
    static const cl_properties known[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                          CL_SAMPLER_FILTER_MODE, 0};
    property_list list;
    cl_int error = object_check(context, KIND_CONTEXT, "context");
    if (!error && !context->device->has_images) error = refuse(CL_INVALID_OPERATION, "the device has no images");
    if (!error) error = properties_take(&list, properties, known, CL_INVALID_VALUE);
    if (error) return error;
    is_normalized = properties_find(&list, CL_SAMPLER_NORMALIZED_COORDS, is_normalized);
    addressing = properties_find(&list, CL_SAMPLER_ADDRESSING_MODE, addressing);
    filter = properties_find(&list, CL_SAMPLER_FILTER_MODE, filter);
    if (is_normalized > CL_TRUE || addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR))
        return refuse(CL_INVALID_VALUE, "the coordinates, the addressing mode or the filter has an unknown value");
    cl_sampler sampler = *made = object_create(KIND_SAMPLER, sizeof *sampler, context, destroy);
    if (!sampler) return refuse_no_memory();
    object_hold(context);
    sampler->is_normalized = (cl_bool)is_normalized;
    sampler->addressing = (cl_addressing_mode)addressing;
    sampler->filter = (cl_filter_mode)filter;
    sampler->properties = list;
    return CL_SUCCESS;
}

cl_sampler clCreateSampler(cl_context context, cl_bool is_normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *error_out) {
    cl_sampler made = NULL;
    cl_int error = create(context, NULL, is_normalized, addressing, filter, &made);
    return answer_with(__func__, context, error, error_out, made);
}

cl_sampler clCreateSamplerWithProperties(cl_context context, const cl_sampler_properties *properties,
                                         cl_int *error_out) {
    cl_sampler made = NULL;
    cl_int error = create(context, properties, CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, &made);
    return answer_with(__func__, context, error, error_out, made);
}

cl_int clRetainSampler(cl_sampler sampler) { return object_retain(__func__, sampler, KIND_SAMPLER); }
cl_int clReleaseSampler(cl_sampler sampler) { return object_release(__func__, sampler, KIND_SAMPLER); }

static cl_int describe(cl_sampler sampler, cl_sampler_info name, query to) {
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return GIVE(to, cl_uint, object_references(sampler));
    case CL_SAMPLER_CONTEXT: return GIVE(to, cl_context, sampler->object.context);
    case CL_SAMPLER_NORMALIZED_COORDS: return GIVE(to, cl_bool, sampler->is_normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return GIVE(to, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE: return GIVE(to, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES: return give(to, sampler->properties.items, sampler->properties.size);
    default: return refuse_query(name);
    }
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t size, void *value, size_t *size_out) {
    cl_int error = object_check(sampler, KIND_SAMPLER, "sampler");
    return answer(__func__, sampler, error ? error : describe(sampler, name, (query){size, value, size_out}));
}
