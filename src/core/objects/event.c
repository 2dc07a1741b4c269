#include "core/objects/event.h"

slc_event *event_allocate(const char *untimed) {
    slc_event *made = malloc(sizeof *made);
    if (!made) return NULL;
    *made = (slc_event){.owners = 1, .untimed = untimed};
    list_init(&made->notices);
    return made;
}

void event_disown(slc_event *event) {
    if (atomic_fetch_sub(&event->owners, 1) != 1) return;
    failure_release(event->outcome.cause);
    handle_free(event);
}

/* Gives false if none is due. The next to be posted then starts a run of its own. */
static bool take_notices(notices *from, list *taken) {
    list_init(taken);
    lock_take(&from->lock);
    list_move_all(taken, &from->due);
    from->is_posted = !list_is_empty(taken);
    lock_give(&from->lock);
    return !list_is_empty(taken);
}

static void give_notices(runnable *self) {
    for (list taken; take_notices(CONTAINER(self, notices, runnable), &taken);) LIST_EACH(link, &taken) {
            notice *each = CONTAINER(link, notice, link);
            each->function(each->data, each->status);
            free(each);
        }
}

static void post_notices(slc_event *ended) {
    notices *to = &ended->handle.context->notices;
    LIST_EACH(link, &ended->notices) CONTAINER(link, notice, link)->status = ended->outcome.status;
    lock_take(&to->lock);
    list_move_all(&to->due, &ended->notices);
    bool was_posted = to->is_posted;
    to->is_posted = true;
    lock_give(&to->lock);
    if (was_posted) return;
    to->runnable.run = give_notices;
    workers_post(&ended->handle.context->tasks, &to->runnable);
}

void events_end(slc_event *first, outcome ended) {
    for (slc_event *each = first, *next; each; each = next) {
        next = each->next;
        each->command = NULL;
        outcome_assign(&each->outcome, ended);
        atomic_store_explicit(&each->has_ended, true, memory_order_release);
        if (!list_is_empty(&each->notices)) post_notices(each);
        event_disown(each);
    }
}
