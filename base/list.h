/* A circular doubly linked list whose links live inside its items. The head is a link of its own. */
#pragma once

#include "base/compiler.h"

typedef struct tenon_link {
    struct tenon_link *next;
    struct tenon_link *previous;
} tenon_link;

/* The initialiser of an empty list named `head`. */
#define TENON_EMPTY_LIST(head)                                                                               \
    {                                                                                                        \
        &(head), &(head)                                                                                     \
    }

/* Declares `link` and visits each item's link in order. The body may remove the current one. */
#define tenon_list_for_each(link, head)                                                                      \
    for (tenon_link *link = (head)->next, *link##_after = link->next; link != (head);                        \
         link = link##_after, link##_after = link->next)

static inline void tenon_list_init(tenon_link *head)
{
    head->next = head;
    head->previous = head;
}

static inline bool tenon_list_is_empty(const tenon_link *head)
{
    return head->next == head;
}

/* Inserts `link` before `head`, which is the end of the list if `head` is the list's head. */
static inline void tenon_list_append(tenon_link *head, tenon_link *link)
{
    link->next = head;
    link->previous = head->previous;
    head->previous->next = link;
    head->previous = link;
}

static inline void tenon_list_remove(tenon_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* Removes and returns the first link of a list that is not empty. */
static inline tenon_link *tenon_list_take_first(tenon_link *head)
{
    tenon_link *first = head->next;
    head->next = first->next;
    first->next->previous = head;
    return first;
}
