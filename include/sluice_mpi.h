/* sluice_mpi: MPI's messages as commands of a queue. Link libsluice_mpi.
 *
 * A send, receive or all-reduce is ordered by its buffer ranges like any other command, overlaps with
 * kernels, and may be recorded into a graph. One thread drives them all with MPI's non-blocking calls.
 * The rules at the top of sluice.h hold here too.
 *
 * Order      Sends to one rank with one tag go out in the order in which they were submitted, whichever
 *            of them is ready first. So do receives from one rank with one tag, and all-reduces.
 *            Nothing else is held back. On an in-order queue each waits for the last, like MPI's
 *            blocking calls, so two ranks that both send first may deadlock there.
 * Failure    When one of them fails or is skipped, all later ones in that same order are skipped, since MPI
 *            would match them with the wrong messages. Other ranks are not told: call MPI_Abort.
 * Ranges     Give slc_read, slc_write, slc_part or slc_tile, of less than 2 GiB. The data passes through
 *            host memory. A tile travels as its rows end to end, so the two ends may differ in shape.
 */
#ifndef SLUICE_MPI_H
#define SLUICE_MPI_H

#include <mpi.h>
#include <sluice.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct slc_mpi slc_mpi; /* not counted: see slc_mpi_destroy */

/* Collective. Works on a duplicate of `communicator`, so its messages never meet the program's own.
 * SLC_UNSUPPORTED unless MPI provides MPI_THREAD_MULTIPLE. */
slc_status slc_mpi_create(slc_context *context, MPI_Comm communicator, slc_mpi **mpi);
/* Collective; call it before MPI_Finalize. Blocks until its commands have ended. A plan that holds
 * some of them fails from then on. NULL is ignored. */
slc_status slc_mpi_destroy(slc_mpi *mpi);

/* Collective. Spreads each node's ranks, round robin, over the devices of device 0's back end and type. */
slc_status slc_mpi_local_device(slc_context *context, MPI_Comm communicator, slc_device **device);

/* With MPI_PROC_NULL as `rank` these touch nothing. Wildcards are SLC_INVALID. A receive overwrites the
 * whole of its range, which is therefore not fetched, and fails unless the message has just that size. */
slc_status slc_mpi_send(slc_queue *queue, slc_mpi *mpi, slc_arg from, int rank, int tag, const slc_submit *submit);
slc_status slc_mpi_receive(slc_queue *queue, slc_mpi *mpi, slc_arg to, int rank, int tag, const slc_submit *submit);

/* Combines the ranks' ranges element by element. `to` and `from` must be equal in size, and may overlap. */
slc_status slc_mpi_all_reduce(slc_queue *queue, slc_mpi *mpi, slc_operation operation, slc_type type, slc_arg to,
                              slc_arg from, const slc_submit *submit);

#ifdef __cplusplus
}
#endif

#endif
