/* Sends, receives and all-reduces: checked, and submitted as host tasks. */
#include "internal.h"

#include <limits.h>

/* Gives the range the access that the command needs, and finds its shape. */
static slc_status take_range(const char *name, slc_access access, slc_arg *range, shape *found) {
    if (range->kind != SLC_ARG_BUFFER || !range->value.buffer)
        return refuse(SLC_INVALID, "`%s` must be a range or tile of a buffer", name);
    if (access == SLC_DISCARD && range->access == SLC_READ)
        return refuse(SLC_INVALID, "`%s` is written, but is given as SLC_READ", name);
    if (access == SLC_READ && range->access == SLC_DISCARD)
        return refuse(SLC_INVALID, "`%s` is read, but is given as SLC_DISCARD", name);
    range->access = access;

    size_t size = range->size, whole = slc_buffer_size(range->value.buffer), rows = range->pitch ? range->rows : 1, all;
    if (size == SLC_TO_END) size = range->offset < whole ? whole - range->offset : 0;
    if (__builtin_mul_overflow(size, rows, &all) || all > INT_MAX)
        return refuse(SLC_LIMIT, "`%s` has %zu rows of %zu bytes, but MPI takes at most %d bytes at once", name, rows,
                      size, INT_MAX);
    *found = all && rows > 1 && range->pitch != size ? (shape){size, rows, range->pitch} : (shape){all, 1, 0};
    return SLC_OK;
}

static slc_status submit_order(slc_queue *queue, const order *asked, slc_arg from, slc_arg to, const char *call,
                               const slc_submit *given) {
    slc_submit submit = given ? *given : (slc_submit){0};
    if (!submit.label) submit.label = call;
    slc_arg args[ARGUMENT_COUNT] = {
        [ORDER_ARGUMENT] = slc_bytes(asked, sizeof *asked), [FROM_ARGUMENT] = from, [TO_ARGUMENT] = to};
    slc_status status = find_token(asked->mpi, asked->sequence, &args[TOKEN_ARGUMENT]);
    return status ? status : slc_host_task(queue, hand_over, args, ARGUMENT_COUNT, &submit);
}

static slc_status name_call(const char *call, slc_status status) {
    return status ? refuse(status, "%s: %s", call, slc_last_error()) : SLC_OK;
}

static int do_nothing(const slc_call *call) {
    (void)call;
    return 0;
}

static slc_status submit_message(slc_queue *queue, slc_mpi *mpi, sequence of, slc_arg range, const char *call,
                                 const slc_submit *submit) {
    if (!mpi) return refuse(SLC_INVALID, "`mpi` is NULL");
    if (of.rank != MPI_PROC_NULL && (of.rank < 0 || of.rank >= mpi->ranks))
        return refuse(SLC_INVALID, "the rank is %d, but must be MPI_PROC_NULL or from 0 to %d", of.rank,
                      mpi->ranks - 1);
    if (of.tag < 0 || of.tag > mpi->last_tag)
        return refuse(SLC_INVALID, "the tag is %d, but must be from 0 to %d", of.tag, mpi->last_tag);
    if (of.rank == MPI_PROC_NULL) /* only `submit` could tell whether there is a command */
        return submit  ? slc_host_task(queue, do_nothing, NULL, 0, submit)
               : queue ? SLC_OK
                       : refuse(SLC_INVALID, "`queue` is NULL");

    order asked = {.mpi = mpi, .sequence = of, .type = MPI_BYTE, .element_size = 1};
    slc_arg none = slc_pointer(NULL);
    slc_status status = of.kind == SEND ? take_range("from", SLC_READ, &range, &asked.from)
                                        : take_range("to", SLC_DISCARD, &range, &asked.to);
    if (status) return status;
    return submit_order(queue, &asked, of.kind == SEND ? range : none, of.kind == SEND ? none : range, call, submit);
}

slc_status slc_mpi_send(slc_queue *queue, slc_mpi *mpi, slc_arg from, int rank, int tag, const slc_submit *submit) {
    return name_call(__func__, submit_message(queue, mpi, (sequence){SEND, rank, tag}, from, __func__, submit));
}

slc_status slc_mpi_receive(slc_queue *queue, slc_mpi *mpi, slc_arg to, int rank, int tag, const slc_submit *submit) {
    return name_call(__func__, submit_message(queue, mpi, (sequence){RECEIVE, rank, tag}, to, __func__, submit));
}

static slc_status check_reduction(order *asked, slc_operation operation, slc_type type, slc_arg *to, slc_arg *from) {
    const MPI_Op operations[] = {[SLC_SUM] = MPI_SUM, [SLC_MIN] = MPI_MIN, [SLC_MAX] = MPI_MAX};
    const MPI_Datatype types[] = {[SLC_I32] = MPI_INT32_T,  [SLC_U32] = MPI_UINT32_T, [SLC_I64] = MPI_INT64_T,
                                  [SLC_U64] = MPI_UINT64_T, [SLC_F32] = MPI_FLOAT,    [SLC_F64] = MPI_DOUBLE};
    if (!asked->mpi) return refuse(SLC_INVALID, "`mpi` is NULL");
    if (operation < SLC_SUM || operation > SLC_MAX) return refuse(SLC_INVALID, "%d is not an slc_operation", operation);
    if (type < SLC_I32 || type > SLC_F64) return refuse(SLC_INVALID, "%d is not an slc_type", type);
    asked->operation = operations[operation];
    asked->type = types[type];
    size_t element = asked->element_size = type == SLC_I32 || type == SLC_U32 || type == SLC_F32 ? 4 : 8;

    slc_status status = take_range("from", SLC_READ, from, &asked->from);
    if (!status) status = take_range("to", SLC_DISCARD, to, &asked->to);
    if (status) return status;
    size_t from_size = asked->from.size * asked->from.rows, to_size = asked->to.size * asked->to.rows;
    if (from_size != to_size) return refuse(SLC_INVALID, "`from` has %zu bytes, but `to` has %zu", from_size, to_size);
    if ((asked->from.size | asked->from.pitch | from->offset | asked->to.size | asked->to.pitch | to->offset) % element)
        return refuse(SLC_INVALID, "offsets, sizes and pitches must be multiples of the type's %zu bytes", element);
    return SLC_OK;
}

slc_status slc_mpi_all_reduce(slc_queue *queue, slc_mpi *mpi, slc_operation operation, slc_type type, slc_arg to,
                              slc_arg from, const slc_submit *submit) {
    order asked = {.mpi = mpi, .sequence = {ALL_REDUCE, 0, 0}};
    slc_status status = check_reduction(&asked, operation, type, &to, &from);
    return name_call(__func__, status ? status : submit_order(queue, &asked, from, to, __func__, submit));
}
