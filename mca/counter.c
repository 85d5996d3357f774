#include "mca/counter.h"

#include "base/memory.h"

static const mca_counter **counters;
static int counter_count;

void mca_counter_publish(const mca_counter *counter)
{
    for (int i = 0; i < counter_count; i++)
        if (counters[i] == counter)
            return;
    counters = tenon_resize(counters, counter_count + 1, sizeof(mca_counter *));
    counters[counter_count++] = counter;
}

int mca_counter_count(void)
{
    return counter_count;
}

const mca_counter *mca_counter_at(int index)
{
    return counters[index];
}
