/* Runs a saved job on an OpenCL driver: test_reference JOB BUFFER RESULT [DEVICE]
 * It writes that buffer's bytes to RESULT, and exits with 77 if there is no such device. */
#include "kernels/on_driver.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

void job_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(1);
}

int main(int count, char **arguments) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a driver that hangs must not outlive its test */
    if (count < 4) job_fail("usage: test_reference JOB BUFFER RESULT [DEVICE]");
    if (!driver_open(arguments[4])) return 77;
    FILE *from = fopen(arguments[1], "rb"), *to = fopen(arguments[3], "wb");
    if (!from || !to) job_fail("cannot open %s", arguments[from ? 3 : 1]);
    job *work = job_load(from);
    size_t output = strtoul(arguments[2], NULL, 10);
    if (output >= work->buffer_count) job_fail("the job has no buffer %zu", output);

    driver_run run;
    driver_run_open(&run, work);
    driver_run_submit(&run);
    driver_read(run.buffers[output], work->contents[output], work->sizes[output]);
    CL(clFinish(driver_queue));
    if (fwrite(work->contents[output], work->sizes[output], 1, to) != 1 || fflush(NULL)) job_fail("cannot write");
    _exit(0); /* what a driver leaks or races on as it ends is not under test */
}
