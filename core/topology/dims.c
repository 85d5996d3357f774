/* MPI_Dims_create: the factorisation whose largest and smallest factors are closest. Among those it
 * takes the one whose smallest factor is largest, and so on upwards. */
#include "core/error/error.h"
#include "core/topology/topology.h"

#include <string.h>

/* No int has more factors above 1 than the first, or more divisors than the second. */
enum { MOST_FACTORS = 31, MOST_DIVISORS = 1600 };

typedef struct search {
    int count;
    int divisor_count;
    int divisors[MOST_DIVISORS]; /* rising */
    int factors[MOST_FACTORS];   /* falling */
    int best[MOST_FACTORS];
    int best_spread;
} search;

static void list_divisors(search *state, int number)
{
    int small = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++) {
        if (number % divisor == 0)
            state->divisors[small++] = divisor;
    }
    state->divisor_count = small;
    for (int i = small - 1; i >= 0; i--) {
        if (number / state->divisors[i] != state->divisors[i])
            state->divisors[state->divisor_count++] = number / state->divisors[i];
    }
}

/* base to the power of `exponent`, or something above every int if it is. */
static int64_t capped_power(int64_t base, int exponent)
{
    int64_t power = 1;
    for (int i = 0; i < exponent && power <= INT32_MAX; i++)
        power *= base;
    return power;
}

static bool has_larger_small_factors(const search *state)
{
    int i = state->count - 1;
    while (i > 0 && state->factors[i] == state->best[i])
        i--;
    return state->factors[i] > state->best[i];
}

/* Tries each way to write `rest` as the factors from `position` on. The depth is at most MOST_FACTORS. */
// NOLINTNEXTLINE(misc-no-recursion)
static void extend(search *state, int position, int rest)
{
    int left = state->count - position;
    if (left == 0) {
        int spread = state->factors[0] - state->factors[position - 1];
        if (spread < state->best_spread ||
            (spread == state->best_spread && has_larger_small_factors(state))) {
            state->best_spread = spread;
            memcpy(state->best, state->factors, sizeof state->best);
        }
        return;
    }
    int largest = position > 0 ? state->factors[position - 1] : rest;
    for (int i = 0; i < state->divisor_count && state->divisors[i] <= largest; i++) {
        int factor = state->divisors[i];
        if (rest % factor != 0 || capped_power(factor, left) < rest)
            continue;
        state->factors[position] = factor;
        /* To match the best so far, every later factor must reach this. */
        int64_t least = (int64_t)state->factors[0] - state->best_spread;
        if (least > 1 && capped_power(least, left - 1) > rest / factor)
            return;
        extend(state, position + 1, rest / factor);
    }
}

int tenon_dims_create(int node_count, int dimension_count, int *sizes)
{
    if (node_count < 1)
        return tenon_error(TENON_ERR_ARG, "the number of nodes is %d", node_count);
    if (dimension_count < 0)
        return tenon_error(TENON_ERR_DIMS, "the number of dimensions is %d", dimension_count);
    int rest = node_count;
    int free_count = 0;
    for (int i = 0; i < dimension_count; i++) {
        if (sizes[i] < 0 || (sizes[i] > 0 && rest % sizes[i] != 0))
            return tenon_error(TENON_ERR_DIMS, "the size %d of dimension %d does not fit a grid of %d nodes",
                               sizes[i], i, node_count);
        free_count += sizes[i] == 0;
        rest /= sizes[i] ? sizes[i] : 1;
    }
    if (free_count == 0)
        return rest == 1 ? TENON_SUCCESS
                         : tenon_error(TENON_ERR_DIMS, "the given sizes make %d nodes, not %d",
                                       node_count / rest, node_count);

    search state = {.count = (int)tenon_min(free_count, MOST_FACTORS), .best_spread = INT32_MAX};
    list_divisors(&state, rest);
    extend(&state, 0, rest);
    for (int i = 0, next = 0; i < dimension_count; i++) {
        if (sizes[i] == 0)
            sizes[i] = next < state.count ? state.best[next++] : 1;
    }
    return TENON_SUCCESS;
}
