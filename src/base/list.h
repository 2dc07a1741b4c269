/* An intrusive, circular, doubly linked list. A head and a link are the same type. */
#ifndef SLUICE_BASE_LIST_H
#define SLUICE_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct list {
    struct list *previous, *next;
} list;

static inline void list_init(list *head) { head->previous = head->next = head; }
static inline bool list_is_empty(const list *head) { return head->next == head; }

static inline void list_append(list *head, list *link) {
    link->previous = head->previous;
    link->next = head;
    head->previous->next = link;
    head->previous = link;
}

/* Leaves the link empty, so that removing it again does nothing. */
static inline void list_remove(list *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

static inline void list_move_all(list *to, list *from) {
    if (list_is_empty(from)) return;
    from->next->previous = to->previous;
    to->previous->next = from->next;
    from->previous->next = to;
    to->previous = from->previous;
    list_init(from);
}

static inline void list_move_all_to_front(list *to, list *from) {
    list_move_all(from, to);
    list_move_all(to, from);
}

/* The body may remove `link`, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `link` is a name being declared */
#define LIST_EACH(link, head)                                                                                          \
    for (list *link = (head)->next, *link##_next = link->next; link != (head);                                         \
         link = link##_next, link##_next = link->next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
