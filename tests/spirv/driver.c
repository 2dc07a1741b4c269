/* Modules of SPIR-V through the OpenCL driver. */
#include "front/client.h"
#include "spirv/assembler.h"

static cl_program program_of(module_parts parts) {
    slc_source source = assembled(parts);
    return keep_program(clCreateProgramWithIL(the.context, source.data, source.size, NULL));
}

static cl_mem output_of(cl_program program) {
    cl_kernel kernel = keep_kernel(clCreateKernel(program, "k", NULL));
    cl_mem x = new_words(0);
    CHECK_CL(clSetKernelArg(kernel, 0, sizeof x, &x));
    CHECK_CL(clEnqueueNDRangeKernel(the.queue, kernel, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL));
    return x;
}

DEVICE_TEST(a_binary_keeps_its_module_and_its_specialization_constants) {
    set_up();
    cl_program program = program_of(SPECIALIZED);
    CHECK_CODE(clSetProgramSpecializationConstant(program, 8, 4, &(cl_uint){1}), CL_INVALID_SPEC_ID, "constant 8");
    CHECK_CODE(clSetProgramSpecializationConstant(program, 7, 8, &(cl_ulong){1}), CL_INVALID_VALUE, "4 bytes");
    CHECK_CL(clSetProgramSpecializationConstant(program, 7, 4, &(cl_uint){11}));
    CHECK_CL(clSetProgramSpecializationConstant(program, 9, 1, &(cl_uchar){1}));
    CHECK_CL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK_WORDS(output_of(program), 11 * i + 100);

    size_t size;
    CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = test_memory(size);
    CHECK_CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    cl_program again = keep_program(clCreateProgramWithBinary(the.context, 1, &the.device, &size, &binary, NULL, NULL));
    CHECK_CL(clBuildProgram(again, 0, NULL, NULL, NULL, NULL));
    CHECK_WORDS(output_of(again), 11 * i + 100);
}

DEVICE_TEST(modules_are_compiled_and_linked) {
    set_up();
    cl_program objects[] = {program_of(IMPORTER), program_of(EXPORTER)};
    for (size_t i = 0; i < 2; i++) CHECK_CL(clCompileProgram(objects[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    CHECK_WORDS(output_of(keep_program(clLinkProgram(the.context, 0, NULL, NULL, 2, objects, NULL, NULL, NULL))),
                5 * i);
}

DEVICE_TEST(what_is_no_module_or_a_faulty_one_is_refused) {
    set_up();
    CHECK_NOT_MADE(clCreateProgramWithIL(the.context, "kernel void k() { }", 20, &error), CL_INVALID_VALUE, "SPIR-V");
    cl_program faulty = program_of((module_parts){.body = "%y = OpDPdx %u32 %x"});
    CHECK_CODE(clBuildProgram(faulty, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE, "OpDPdx");
}
