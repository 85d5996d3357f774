#include "tools/mpiexec/loop.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/message.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

typedef struct posted_call {
    tenon_link link;
    loop_function *function;
    void *context;
} posted_call;

event_loop main_loop;

static int64_t now_ms(void)
{
    return tenon_nanoseconds() / 1000000;
}

static void answer_doorbell(void *context)
{
    event_loop *loop = context;
    eventfd_t rings = 0;
    eventfd_read(loop->doorbell.descriptor, &rings);
    loop_run_posted(loop);
}

void loop_open(event_loop *loop)
{
    tenon_list_init(&loop->timers);
    tenon_list_init(&loop->posted);
    pthread_mutex_init(&loop->lock, NULL);
    loop->poller = epoll_create1(EPOLL_CLOEXEC);
    loop->doorbell = (loop_watch){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), answer_doorbell, loop};
    if (loop->poller < 0 || loop->doorbell.descriptor < 0)
        tenon_fatal("cannot create an event loop: %s", strerror(errno));
    loop_add(loop, &loop->doorbell);
}

void loop_step(event_loop *loop)
{
    int64_t delay_ms = -1;
    if (!tenon_list_is_empty(&loop->timers)) {
        loop_timer *first = tenon_container_of(loop->timers.next, loop_timer, link);
        delay_ms = tenon_min(first->due_ms - now_ms(), INT_MAX);
        if (delay_ms <= 0) {
            loop_stop_timer(first);
            first->expired(first->context);
            return;
        }
    }
    /* One event at a time, so that a handler may free any watch. */
    struct epoll_event event;
    if (epoll_wait(loop->poller, &event, 1, (int)delay_ms) == 1) {
        loop_watch *watch = event.data.ptr;
        watch->ready(watch->context);
    }
}

void loop_add(event_loop *loop, loop_watch *watch)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = watch};
    if (epoll_ctl(loop->poller, EPOLL_CTL_ADD, watch->descriptor, &event) != 0 && errno != EEXIST)
        tenon_fatal("cannot watch a descriptor: %s", strerror(errno));
}

void loop_remove(event_loop *loop, loop_watch *watch)
{
    epoll_ctl(loop->poller, EPOLL_CTL_DEL, watch->descriptor, NULL);
}

void loop_start_timer(event_loop *loop, loop_timer *timer, int64_t delay_ms, loop_function *expired,
                      void *context)
{
    loop_stop_timer(timer);
    *timer = (loop_timer){.due_ms = now_ms() + delay_ms, .expired = expired, .context = context};
    tenon_link *later = &loop->timers;
    while (later->previous != &loop->timers &&
           tenon_container_of(later->previous, loop_timer, link)->due_ms > timer->due_ms)
        later = later->previous;
    tenon_list_append(later, &timer->link);
}

void loop_stop_timer(loop_timer *timer)
{
    if (timer->link.next)
        tenon_list_remove(&timer->link);
    timer->link.next = NULL;
}

void loop_post(event_loop *loop, loop_function *function, void *context)
{
    posted_call *call = tenon_alloc(sizeof *call);
    *call = (posted_call){.function = function, .context = context};
    pthread_mutex_lock(&loop->lock);
    tenon_list_append(&loop->posted, &call->link);
    pthread_mutex_unlock(&loop->lock);
    eventfd_write(loop->doorbell.descriptor, 1);
}

static posted_call *take_posted(event_loop *loop)
{
    posted_call *call = NULL;
    pthread_mutex_lock(&loop->lock);
    if (!tenon_list_is_empty(&loop->posted)) {
        call = tenon_container_of(loop->posted.next, posted_call, link);
        tenon_list_remove(&call->link);
    }
    pthread_mutex_unlock(&loop->lock);
    return call;
}

void loop_run_posted(event_loop *loop)
{
    for (posted_call *call = take_posted(loop); call; call = take_posted(loop)) {
        call->function(call->context);
        tenon_free(call);
    }
}
