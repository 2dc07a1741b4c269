#include "driver/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct process {
    const contender *who; /* NULL in a free slot */
    pid_t id;
    int socket;
    bool taken;
};

enum { MAX_PROCESSES = 128 };
static process pool[MAX_PROCESSES];

__attribute__((format(printf, 3, 4))) static void explain(reply *result, outcome how, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    result->outcome = how;
    vsnprintf(result->message, sizeof result->message, format, arguments);
    va_end(arguments);
}

static bool find_program(const contender *who, char path[PATH_MAX]) {
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
    char *slash = length > 0 ? memrchr(path, '/', length) : NULL;
    if (!slash) return false;
    snprintf(slash, path + PATH_MAX - slash, "/bench-%s", who->program);
    return access(path, X_OK) == 0;
}

/* The same one for every contender. */
static void keep_to_one_core(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) _exit(127);
    for (int core = 0; CPU_COUNT(&allowed) > 1; core++) CPU_CLR(core, &allowed);
    if (sched_setaffinity(0, sizeof allowed, &allowed)) _exit(127);
}

__attribute__((noreturn)) static void become(const contender *who, const char *path, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a stopped process would never notice that the driver has gone */
    setpgid(0, 0);                    /* so that job control on the driver wakes no contender */
    signal(SIGTTOU, SIG_IGN);
    dup2(socket, BENCH_SOCKET);
    fcntl(BENCH_SOCKET, F_SETFD, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (who->selector) setenv("ONEAPI_DEVICE_SELECTOR", who->selector, 1);
    if (who->icd) { /* Debian's loader reads the first variable, and Khronos's the second */
        setenv("OCL_ICD_VENDORS", who->icd, 1);
        setenv("OCL_ICD_FILENAMES", who->icd, 1);
        setenv("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl", 1);
    }
    if (strncmp(who->program, "openmp", strlen("openmp")) == 0) setenv("OMP_PROC_BIND", "true", 0);
    if (who->setting) putenv((char *)who->setting);
    if (who->is_on_one_core) keep_to_one_core();
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    execl(path, path, (char *)NULL);
    _exit(127);
}

process *process_take(const contender *who, bool fresh, reply *why) {
    process *slot = NULL;
    for (process *child = pool; child < pool + MAX_PROCESSES; child++) {
        if (!fresh && child->who == who && !child->taken) return child->taken = true, child;
        if (!child->who) slot = child;
    }
    char path[PATH_MAX];
    int ends[2];
    if (!find_program(who, path)) return explain(why, OUTCOME_SKIPPED, "not built: needs %s", who->needs), NULL;
    if (!slot) return explain(why, OUTCOME_FAILED, "more than %d processes", MAX_PROCESSES), NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return explain(why, OUTCOME_FAILED, "socketpair: %s", strerror(errno)), NULL;
    pid_t id = fork();
    if (id == 0) become(who, path, ends[1]);
    if (id < 0) explain(why, OUTCOME_FAILED, "fork: %s", strerror(errno));
    close(ends[1]);
    if (id < 0) return close(ends[0]), NULL;
    *slot = (process){who, id, ends[0], true};
    return slot;
}

/* Gives it `grace` seconds to exit by itself, and returns its wait status. A process that is stuck inside a GPU's
 * driver may outlast even SIGKILL, and is left behind. */
static int end_process(process *child, double grace) {
    int status = -1;
    double deadline = seconds_now() + grace;
    close(child->socket);
    while (waitpid(child->id, &status, WNOHANG) == 0 && seconds_now() < deadline + 2) {
        if (seconds_now() >= deadline) kill(child->id, SIGKILL);
        usleep(50);
    }
    child->who = NULL;
    return status;
}

static void explain_exit(reply *result, int status) {
    if (WIFEXITED(status))
        explain(result, OUTCOME_FAILED, "exited with status %d", WEXITSTATUS(status));
    else
        explain(result, OUTCOME_FAILED, "ended by a signal: %s", strsignal(WTERMSIG(status)));
}

void process_ask(process *child, const request *order) {
    send(child->socket, order, sizeof *order, MSG_NOSIGNAL); /* a dead process shows when it is heard */
    kill(child->id, SIGCONT);
}

static bool receive(process *child, double limit, reply *result) {
    if (poll(&(struct pollfd){.fd = child->socket, .events = POLLIN}, 1, (int)(limit * 1000)) <= 0) {
        explain(result, OUTCOME_FAILED, "no answer in %g s", limit);
        end_process(child, 0);
    } else if (recv(child->socket, result, sizeof *result, 0) != sizeof *result) {
        explain_exit(result, end_process(child, 1));
    } else if (result->outcome != OUTCOME_OK) {
        end_process(child, 0);
    }
    return result->outcome == OUTCOME_OK;
}

bool process_receive(process *child, double limit, reply *result) {
    if (!receive(child, limit, result)) return false;
    siginfo_t stopped = {0};
    kill(child->id, SIGSTOP);
    for (double deadline = seconds_now() + 1; seconds_now() < deadline; usleep(50))
        if (waitid(P_PID, child->id, &stopped, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) || stopped.si_pid) break;
    return true;
}

bool process_receive_last(process *child, double limit, reply *result) {
    if (!receive(child, limit, result)) return false;
    int status = end_process(child, limit);
    if (status) explain_exit(result, status);
    return !status;
}

void process_give_back(process *child) { child->taken = false; }

void process_end_all(void) {
    for (process *child = pool; child < pool + MAX_PROCESSES; child++)
        if (child->who) kill(child->id, SIGKILL);
    for (process *child = pool; child < pool + MAX_PROCESSES; child++)
        if (child->who) end_process(child, 0);
}
