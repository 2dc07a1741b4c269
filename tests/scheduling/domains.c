/* Threads that keep to their own queues get different domains, and so share no lock, while at most DOMAIN_COUNT of them
 * are alive. It does not matter how many threads have come and gone. */
#include "core/objects/queue.h"
#include "support/fixture.h"

typedef struct group {
    pthread_barrier_t all_have_submitted;
    domain *domains[DOMAIN_COUNT + 1];
} group;

static domain *domain_of_a_new_queue(void) {
    slc_queue *queue = NULL;
    CHECK_OK(slc_queue_create(the.device, 0, &queue));
    CHECK_OK(slc_barrier(queue, NULL));
    CHECK_OK(slc_queue_wait(queue));
    domain *found = domain_root(queue->domain);
    CHECK_OK(slc_release(queue));
    return found;
}

static void submit_and_stay_alive(size_t index, void *data) {
    group *all = data;
    all->domains[index + 1] = domain_of_a_new_queue();
    pthread_barrier_wait(&all->all_have_submitted);
}

/* How many domains the main thread and `count` new threads use, while all are alive. */
static size_t count_domains(size_t count) {
    group all = {.domains = {domain_of_a_new_queue()}};
    pthread_barrier_init(&all.all_have_submitted, NULL, (unsigned)count);
    run_threads(count, submit_and_stay_alive, &all);
    pthread_barrier_destroy(&all.all_have_submitted);
    size_t distinct = 0;
    for (size_t i = 0; i <= count; i++) {
        size_t first = 0;
        while (all.domains[first] != all.domains[i]) first++;
        distinct += first == i;
    }
    return distinct;
}

TEST(a_new_thread_never_takes_the_domain_of_the_only_other) {
    set_up_with((slc_context_options){0});
    for (int i = 0; i < 3 * DOMAIN_COUNT; i++) CHECK_EQ(count_domains(1), 2);
}

TEST(threads_share_a_domain_only_when_there_are_more_of_them_than_domains) {
    set_up_with((slc_context_options){0});
    for (size_t count = 1; count < DOMAIN_COUNT; count++) CHECK_EQ(count_domains(count), count + 1);
    CHECK_EQ(count_domains(DOMAIN_COUNT), DOMAIN_COUNT);
}
