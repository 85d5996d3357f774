/* An event loop: descriptors, timers, and calls posted by other threads. */
#pragma once

#include "base/list.h"

#include <pthread.h>

typedef void loop_function(void *context);

typedef struct loop_watch {
    int descriptor;
    loop_function *ready;
    void *context;
} loop_watch;

/* Starts zeroed. */
typedef struct loop_timer {
    tenon_link link;
    int64_t due_ms;
    loop_function *expired;
    void *context;
} loop_timer;

typedef struct event_loop {
    int poller;
    tenon_link timers;
    loop_watch doorbell;
    pthread_mutex_t lock; /* guards `posted` */
    tenon_link posted;
} event_loop;

/* The loop of the main thread, which owns the jobs. */
extern event_loop main_loop;

void loop_open(event_loop *loop);

/* Waits for one event and handles it. */
void loop_step(event_loop *loop);

/* Calls `watch->ready` whenever the descriptor can be read. */
void loop_add(event_loop *loop, loop_watch *watch);
void loop_remove(event_loop *loop, loop_watch *watch);

/* Starting a timer that is running moves it. */
void loop_start_timer(event_loop *loop, loop_timer *timer, int64_t delay_ms, loop_function *expired,
                      void *context);
void loop_stop_timer(loop_timer *timer);

/* Any thread may post. The calls run on the loop's thread, in order. */
void loop_post(event_loop *loop, loop_function *function, void *context);
void loop_run_posted(event_loop *loop);
