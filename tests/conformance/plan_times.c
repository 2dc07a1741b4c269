/* slc_plan_node_times after a replay that did not run. */
#include "support/fixture.h"

DEVICE_TEST(a_skipped_replay_has_no_node_times) {
    set_up();
    slc_queue *queue = new_queue(SLC_DISCARD_EVENTS);
    slc_buffer *x = new_words(WORDS, 0);
    slc_event **node = new_slot();
    slc_graph *graph = start_recording(queue);
    step(queue, x, 1, EVENT(node));
    slc_plan *plan = finish_recording(graph, &(slc_plan_options){.profiling = true});
    slc_times times;
    for (int round = 0; round < 2; round++) { /* the second has an earlier replay's times to be mistaken for its own */
        fail_task(the.queue, slc_write(x), NULL);
        CHECK_OK(slc_replay(queue, plan, round ? &(slc_submit){.label = "again"} : NULL));
        CHECK_ERROR(slc_plan_node_times(plan, *node, &times), SLC_SKIPPED, FAILURE_MESSAGE);
        count_from(queue, x, 0, NULL);
        CHECK_OK(slc_replay(queue, plan, NULL));
        CHECK_OK(slc_plan_node_times(plan, *node, &times));
    }
}
