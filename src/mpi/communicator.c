/* Creating and destroying an slc_mpi, and a rank's choice of device. */
#include "internal.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void set_error(const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    slc_fail(SLC_INVALID, message);
}

const char *describe_code(int code, char words[MPI_MAX_ERROR_STRING]) {
    int length;
    if (MPI_Error_string(code, words, &length) != MPI_SUCCESS) snprintf(words, MPI_MAX_ERROR_STRING, "error %d", code);
    return words;
}

static slc_status check_code(const char *call, const char *what, int code) {
    char words[MPI_MAX_ERROR_STRING];
    return code == MPI_SUCCESS ? SLC_OK : refuse(SLC_IO_FAILED, "%s: %s: %s", call, what, describe_code(code, words));
}

/* MPI itself would abort on these. */
static slc_status check_usable(const char *call, slc_context *context, MPI_Comm communicator) {
    int started, ended, is_between_groups;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started) return refuse(SLC_INVALID, "%s: MPI_Init_thread has not been called", call);
    if (ended) return refuse(SLC_INVALID, "%s: MPI_Finalize has been called", call);
    if (!slc_device_count(context)) return refuse(SLC_INVALID, "%s: `context` is not a context", call);
    if (communicator == MPI_COMM_NULL) return refuse(SLC_INVALID, "%s: the communicator is MPI_COMM_NULL", call);
    MPI_Comm_test_inter(communicator, &is_between_groups);
    return is_between_groups ? refuse(SLC_UNSUPPORTED, "%s: inter-communicators are not supported", call) : SLC_OK;
}

static slc_status check_thread_level(void) {
    int level;
    MPI_Query_thread(&level);
    if (level == MPI_THREAD_MULTIPLE) return SLC_OK;
    return refuse(SLC_UNSUPPORTED,
                  "slc_mpi_create: MPI's thread level is MPI_THREAD_%s, but must be MPI_THREAD_MULTIPLE: ask "
                  "MPI_Init_thread for it",
                  level == MPI_THREAD_SINGLE     ? "SINGLE"
                  : level == MPI_THREAD_FUNNELED ? "FUNNELED"
                                                 : "SERIALIZED");
}

/* The program's signals stay with the program's threads. */
static slc_status start_thread(slc_mpi *mpi) {
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int cause = pthread_create(&mpi->thread, NULL, make_progress, mpi);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return cause ? refuse(SLC_NO_MEMORY, "slc_mpi_create: cannot start a thread: %s", strerror(cause)) : SLC_OK;
}

static slc_status make(slc_context *context, MPI_Comm duplicate, slc_mpi **made) {
    slc_mpi *mpi = malloc(sizeof *mpi);
    if (!mpi) return refuse(SLC_NO_MEMORY, "slc_mpi_create: out of host memory");
    *mpi = (slc_mpi){.context = context,
                     .communicator = duplicate,
                     .references = 1,
                     .token_lock = PTHREAD_MUTEX_INITIALIZER,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    int *last_tag, has_last_tag;
    MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_RETURN);
    MPI_Comm_size(duplicate, &mpi->ranks);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &last_tag, &has_last_tag);
    mpi->last_tag = has_last_tag ? *last_tag : 32767; /* the least that MPI promises */

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&mpi->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    slc_status status = start_thread(mpi);
    if (status)
        drop_reference(mpi);
    else
        *made = mpi;
    return status;
}

slc_status slc_mpi_create(slc_context *context, MPI_Comm communicator, slc_mpi **mpi) {
    if (!mpi) return refuse(SLC_INVALID, "slc_mpi_create: `mpi` is NULL");
    *mpi = NULL;
    MPI_Comm duplicate;
    slc_status status = check_usable(__func__, context, communicator);
    if (!status) status = check_thread_level();
    if (!status) status = check_code(__func__, "MPI_Comm_dup", MPI_Comm_dup(communicator, &duplicate));
    if (status) return status;
    status = make(context, duplicate, mpi);
    if (status)
        MPI_Comm_free(&duplicate);
    else
        slc_retain(context);
    return status;
}

void drop_reference(slc_mpi *mpi) {
    if (atomic_fetch_sub(&mpi->references, 1) > 1) return;
    pthread_cond_destroy(&mpi->changed);
    free(mpi);
}

slc_status slc_mpi_destroy(slc_mpi *mpi) {
    if (!mpi) return SLC_OK;
    slc_status status = check_usable(__func__, mpi->context, mpi->communicator);
    if (status) return status;
    status = wait_for_tokens(mpi);
    if (status) return refuse(status, "slc_mpi_destroy: %s", slc_last_error());

    pthread_mutex_lock(&mpi->lock);
    mpi->stopping = true;
    pthread_cond_signal(&mpi->changed);
    pthread_mutex_unlock(&mpi->lock);
    pthread_join(mpi->thread, NULL);
    MPI_Comm_free(&mpi->communicator);

    slc_context *context = mpi->context;
    release_tokens(mpi);
    drop_reference(mpi);
    return slc_release(context);
}

static bool are_alike(slc_device *first, slc_device *second) {
    const slc_device_info *a = slc_device_describe(first), *b = slc_device_describe(second);
    return strcmp(a->backend, b->backend) == 0 && a->is_gpu == b->is_gpu;
}

slc_status slc_mpi_local_device(slc_context *context, MPI_Comm communicator, slc_device **device) {
    if (!device) return refuse(SLC_INVALID, "slc_mpi_local_device: `device` is NULL");
    *device = NULL;
    MPI_Comm node;
    slc_status status = check_usable(__func__, context, communicator);
    if (!status)
        status = check_code(__func__, "MPI_Comm_split_type",
                            MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    if (status) return status;
    int place;
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);

    size_t alike = 1;
    while (alike < slc_device_count(context) && are_alike(slc_device_at(context, 0), slc_device_at(context, alike)))
        alike++;
    *device = slc_device_at(context, (size_t)place % alike);
    return SLC_OK;
}
