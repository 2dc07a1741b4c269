#include "kernels/on_sluice.h"

#include <stdlib.h>
#include <unistd.h>

static void require(slc_status status) {
    if (status) job_fail("%s: %s", slc_status_name(status), slc_last_error());
}

/* Gives the path of the module that clang and Khronos's translator make of the source. */
static const char *compile_to_spirv(const job *work, const char *level) {
    static char path[64];
    strcpy(path, "/tmp/sluice-test-XXXXXX");
    close(mkstemp(path));
    setenv("JOB_MODULE", path, 1), setenv("JOB_PATH", work->path, 1);
    setenv("JOB_LEVEL", level, 1), setenv("JOB_FLAGS", work->flags, 1);
    /* NOLINTNEXTLINE(cert-env33-c): the command is fixed */
    FILE *compiler =
        popen("clang-14 -w -target spir64 -cl-std=CL2.0 $JOB_LEVEL $JOB_FLAGS -fno-vectorize -fno-slp-vectorize "
              "-I \"$(dirname \"$JOB_PATH\")\" -c -emit-llvm -x cl - -o - | "
              "llvm-spirv-14 --spirv-ext=+all,-SPV_INTEL_function_pointers -o \"$JOB_MODULE\"",
              "w");
    if (!compiler || !fwrite(work->source, work->source_size, 1, compiler) || pclose(compiler))
        job_fail("clang cannot make SPIR-V of %s", work->path);
    return path;
}

void sluice_run_open(sluice_run *run, const job *work, slc_context *context, slc_queue *queue) {
    slc_program *program;
    slc_source source = {.data = work->source, .size = work->source_size, .path = work->path, .flags = work->flags};
    *run = (sluice_run){.work = work, .queue = queue};
    const char *level = getenv("SLUICE_TEST_SPIRV");
    if (level) source = (slc_source){SLC_SPIRV, .path = compile_to_spirv(work, level)};
    slc_status status = slc_program_create(context, &source, 1, &program);
    if (level && !status) unlink(source.path);
    require(status);
    for (size_t i = 0; i < work->step_count; i++)
        require(slc_program_kernel(program, work->steps[i].kernel, &run->kernels[i]));
    require(slc_release(program));
    for (size_t i = 0; i < work->buffer_count; i++)
        require(slc_buffer_create(context, work->sizes[i], work->contents[i], &run->buffers[i]));
}

static slc_arg to_sluice(const sluice_run *run, const job_arg *arg) {
    switch (arg->kind) {
    case JOB_READ: return slc_read(run->buffers[arg->number]);
    case JOB_WRITE: return slc_write(run->buffers[arg->number]);
    case JOB_LOCAL: return slc_local(arg->number);
    case JOB_SAMPLER: return slc_sampler(arg->number);
    case JOB_READ_IMAGE:
    case JOB_WRITE_IMAGE:
        return slc_part(run->buffers[arg->number], arg->kind == JOB_READ_IMAGE ? SLC_READ : SLC_WRITE,
                        job_pixels_of(arg).offset, SLC_TO_END);
    default: return slc_bytes(arg->value, arg->number);
    }
}

void sluice_run_submit(sluice_run *run) {
    for (size_t i = 0; i < run->work->step_count; i++) {
        const job_step *step = &run->work->steps[i];
        slc_arg args[2 * JOB_MAX_ARGS];
        size_t count = 0;
        for (const job_arg *arg = step->args; arg < step->args + step->arg_count; arg++) {
            args[count++] = to_sluice(run, arg);
            if (job_is_image(arg)) args[count++] = slc_bytes(arg->value, sizeof(slc_image));
        }
        require(slc_launch(run->queue, run->kernels[i], step->range, args, count, NULL));
    }
}

void sluice_run_read(sluice_run *run, uint32_t buffer, void *to) {
    require(slc_copy(run->queue, slc_at(to), slc_in(run->buffers[buffer], 0), run->work->sizes[buffer], NULL));
    require(slc_queue_wait(run->queue));
}

void sluice_run_close(sluice_run *run) {
    for (size_t i = 0; i < run->work->step_count; i++) require(slc_release(run->kernels[i]));
    for (size_t i = 0; i < run->work->buffer_count; i++) require(slc_release(run->buffers[i]));
}
