#include "core/objects/notice.h"

#include "base/list.h"

/* All that are due, the oldest first. With none, the next to be posted starts a run of its own. */
static notice *take_all(notices *due) {
    lock_take(&due->lock);
    notice *newest = due->newest, *oldest = NULL;
    due->newest = NULL;
    due->is_posted = newest != NULL;
    lock_give(&due->lock);
    for (notice *next; newest; newest = next) {
        next = newest->next;
        newest->next = oldest;
        oldest = newest;
    }
    return oldest;
}

static void run(runnable *self) {
    notices *due = CONTAINER(self, notices, runnable);
    for (notice *each = take_all(due), *next; each; each = next ? next : take_all(due)) {
        next = each->next;
        each->function(each->data, each->status);
        free(each);
    }
}

void notices_post(notices *due, workers *tasks, notice *newest, slc_status status) {
    notice *oldest = newest;
    for (oldest->status = status; oldest->next; oldest->status = status) oldest = oldest->next;
    lock_take(&due->lock);
    oldest->next = due->newest;
    due->newest = newest;
    bool was_posted = due->is_posted;
    due->is_posted = true;
    lock_give(&due->lock);
    if (was_posted) return;
    due->runnable.run = run;
    workers_post(tasks, &due->runnable);
}
