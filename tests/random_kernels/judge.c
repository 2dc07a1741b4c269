#include "random_kernels/judge.h"

#include "kernels/on_sluice.h"
#include "support/test.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The cpu back end compiles a program of up to this many kernels in one run of the C compiler. */
enum { PROGRAM_KERNELS = 16, CPU_SECONDS = 30, OUTPUT = 1 };

typedef uint32_t output[OUTPUT_WORDS];

/* What a child process hands back. */
typedef struct results {
    output of[BATCH];
    bool has_run[BATCH];
    char errors[BATCH][sizeof((verdict *)0)->detail];
    size_t next; /* the first kernel of the program that the child is at */
} results;

static results *child_results; /* set in a child */

void job_fail(const char *format, ...) {
    char message[sizeof child_results->errors[0]];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!child_results) FAIL("%s", message);
    memcpy(child_results->errors[child_results->next], message, sizeof message);
    _exit(1);
}

static job *job_of(const test_kernel *kernels, size_t count, const char *flags) {
    char *source;
    size_t size;
    FILE *text = open_memstream(&source, &size);
    if (!text) job_fail("no memory for a source");
    fputs(kernel_preamble, text);
    for (size_t i = 0; i < count; i++) fputs(kernels[i].source, text);
    fclose(text);
    job *work = job_create("random.cl", source,
                           test_format("%s%s", flags, strstr(source, VERSION_3_MARK) ? " -cl-std=CL3.0" : ""));
    free(source);

    uint32_t in, out, pixels;
    slc_image layout;
    uint32_t *words = job_buffer(work, INPUT_WORDS * sizeof *words, &in);
    uint64_t random = 1;
    for (size_t i = 0; i < INPUT_WORDS; i++) words[i] = job_random(&random);
    job_buffer(work, count * sizeof(output), &out);
    memcpy(job_buffer(work, INPUT_WORDS * sizeof *words, &pixels), words, INPUT_WORDS * sizeof *words);
    if (slc_image_describe(SLC_ORDER_RGBA, SLC_CHANNEL_UINT8, 16, 16, 1, &layout)) job_fail("%s", slc_last_error());
    for (size_t i = 0; i < count; i++) {
        const slc_range *range = &kernels[i].range;
        job_arg args[] = {job_read(in),
                          job_write(out),
                          job_int((int)(i * OUTPUT_WORDS)),
                          job_int((int)words[range->size[0]]),
                          job_image(JOB_READ_IMAGE, pixels, 0, JOB_2D, layout),
                          job_local(LOCAL_BYTES)};
        size_t used = COUNT_OF(args) - 2 + (strstr(kernels[i].source, IMAGE_PARAMETER) != NULL);
        if (range->group[0]) args[used++] = args[COUNT_OF(args) - 1];
        job_launch(work, kernels[i].name, *range, args, used);
    }
    return work;
}

/* ---- sluice ---- */

static _Noreturn void run_child(const test_kernel *kernels, size_t end, size_t step, results *to) {
    const char *device = getenv("SLUICE_TEST_DEVICE");
    slc_context_options options = {.devices = device ? device : "cpu:0", .discrete_cpus = 1};
    slc_context *context;
    slc_queue *queue;
    child_results = to;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
    if (slc_context_create(&options, &context) || slc_queue_create(slc_device_at(context, 0), 0, &queue))
        job_fail("%s", slc_last_error());
    while (to->next < end) {
        size_t count = end - to->next < step ? end - to->next : step;
        job *work = job_of(kernels + to->next, count, "");
        sluice_run run;
        sluice_run_open(&run, work, context, queue);
        sluice_run_submit(&run);
        sluice_run_read(&run, OUTPUT, to->of[to->next]);
        sluice_run_close(&run);
        job_destroy(work);
        while (count--) to->has_run[to->next++] = true;
    }
    _exit(0);
}

/* Runs kernels from `to->next` up to `end`, `step` to a program. A program that fails is split, to find the culprit. */
static void run_on_sluice(const char *compiler, const test_kernel *kernels, size_t end, size_t step, results *to) {
    while (to->next < end) {
        int status;
        fflush(NULL);
        pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            if (compiler) setenv("SLUICE_CC", compiler, 1);
            run_child(kernels, end, step, to);
        }
        CHECK_EQ(waitpid(child, &status, 0), child);
        if (to->next == end) return;
        char *error = to->errors[to->next];
        if (step > 1) {
            *error = 0;
            run_on_sluice(compiler, kernels, to->next + step < end ? to->next + step : end, step / 4, to);
            continue;
        }
        if (!*error) snprintf(error, sizeof to->errors[0], "the process ended with wait status %d", status);
        to->next++;
    }
}

/* ---- Drivers ---- */

/* Fills `expected` for the kernels that the driver can run. A program that it fails on is split, as above. */
static void run_on_driver(driver which, const test_kernel *kernels, size_t count, const uint32_t **expected) {
    size_t earlier_failures = driver_failures;
    job *work = job_of(kernels, count, "-cl-opt-disable"); /* drivers' optimizers miscompile some of these too */
    which.cpu_seconds = CPU_SECONDS;
    const uint32_t *words = on_driver(which, work, OUTPUT).bytes;
    job_destroy(work);
    for (size_t i = 0; i < count; i++) expected[i] = words ? words + i * OUTPUT_WORDS : NULL;
    if (driver_failures == earlier_failures || count == 1) return;
    run_on_driver(which, kernels, count / 2, expected);
    run_on_driver(which, kernels + count / 2, count - count / 2, expected + count / 2);
}

/* `unconfirmed` has a bit for each compiler whose result no driver has matched yet. */
static void compare(const panel *by, results *found, size_t kernel, driver which, const uint32_t *expected,
                    unsigned *unconfirmed, verdict *v) {
    bool is_first = v->kind == UNJUDGED;
    for (size_t c = 0; c < by->compiler_count; c++) {
        const uint32_t *words = found[c].of[kernel];
        size_t i = 0;
        while (i < OUTPUT_WORDS && words[i] == expected[i]) i++;
        if (i == OUTPUT_WORDS) *unconfirmed &= ~(1u << c);
        if (!(*unconfirmed >> c & 1)) continue;
        v->compiler = c;
        snprintf(v->detail, sizeof v->detail, "out[%zu] is %#x, but %s gives %#x", i, words[i], driver_name(which),
                 expected[i]);
    }
    v->kind = *unconfirmed ? DIFFERS : AGREES;
    v->drivers_differ = !is_first && v->kind == AGREES;
}

void judge_kernels(const panel *by, const test_kernel *kernels, size_t count, verdict *verdicts) {
    size_t size = by->compiler_count * sizeof(results);
    results *found = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(found != MAP_FAILED);
    unsigned unconfirmed[BATCH];
    for (size_t k = 0; k < count; k++) {
        verdicts[k] = (verdict){.kind = UNJUDGED};
        unconfirmed[k] = (1u << by->compiler_count) - 1;
    }
    for (size_t c = 0; c < by->compiler_count; c++) {
        run_on_sluice(by->compilers[c], kernels, count, PROGRAM_KERNELS, &found[c]);
        for (size_t k = 0; k < count; k++) {
            if (found[c].has_run[k]) continue;
            verdicts[k] = (verdict){.kind = FAILS, .compiler = c};
            memcpy(verdicts[k].detail, found[c].errors[k], sizeof verdicts[k].detail);
        }
    }
    for (size_t d = 0; d < by->driver_count; d++) {
        test_kernel asked[BATCH];
        const uint32_t *expected[BATCH];
        size_t indices[BATCH], used = 0;
        for (size_t k = 0; k < count; k++)
            if (verdicts[k].kind == DIFFERS || verdicts[k].kind == UNJUDGED)
                indices[used] = k, asked[used++] = kernels[k];
        if (used) run_on_driver(by->drivers[d], asked, used, expected);
        for (size_t i = 0; i < used; i++)
            if (expected[i])
                compare(by, found, indices[i], by->drivers[d], expected[i], &unconfirmed[indices[i]],
                        &verdicts[indices[i]]);
    }
    munmap(found, size);
}
