/* The bare barrier: one shared counter, and a yield where ranks share CPUs. */
#include "bench.h"

#include <sched.h>
#include <stdatomic.h>

static atomic_long *arrivals;

static void barriers(long iterations)
{
    static long due;
    while (iterations--) {
        due += bench_size;
        atomic_fetch_add_explicit(arrivals, 1, memory_order_acq_rel);
        while (atomic_load_explicit(arrivals, memory_order_acquire) < due) {
            if (bench_size > 2)
                sched_yield();
            else
                bench_pause();
        }
    }
}

void bench_cases(void)
{
    arrivals = bench_shared(sizeof *arrivals);
    bench_time(barriers, 1, "barrier");
}
