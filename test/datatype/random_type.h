/* Random datatypes, each with the type map that the standard's definitions give it, one entry at a time. */
#pragma once

#include "check.h"

#include <stdbool.h>
#include <stdint.h>

enum { MAX_ENTRIES = 3000, MAX_BLOCKS = 40 };

typedef struct model {
    MPI_Datatype type;
    bool is_derived;
    int entries;
    struct {
        MPI_Aint at;
        int size;
    } map[MAX_ENTRIES];
    bool has_markers;
    MPI_Aint lb_marker;
    MPI_Aint ub_marker;
} model;

static uint64_t random_state;

static int random_in(int low, int high)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return low + (int)((random_state >> 33) % (uint64_t)(high - low + 1));
}

static MPI_Aint model_size(const model *m)
{
    MPI_Aint size = 0;
    for (int i = 0; i < m->entries; i++)
        size += m->map[i].size;
    return size;
}

static void model_true_bounds(const model *m, MPI_Aint *low, MPI_Aint *high)
{
    *low = *high = m->entries ? m->map[0].at : 0;
    for (int i = 0; i < m->entries; i++) {
        if (m->map[i].at < *low)
            *low = m->map[i].at;
        if (m->map[i].at + m->map[i].size > *high)
            *high = m->map[i].at + m->map[i].size;
    }
}

/* Every basic type used here is aligned to its size. */
static MPI_Aint model_extent(const model *m)
{
    if (m->has_markers)
        return m->ub_marker - m->lb_marker;
    MPI_Aint low, high;
    model_true_bounds(m, &low, &high);
    for (int i = 0; i < m->entries; i++) {
        while ((high - low) % m->map[i].size)
            high++;
    }
    return high - low;
}

static void model_add(model *m, const model *old, int count, MPI_Aint displacement)
{
    MPI_Aint extent = model_extent(old);
    for (int copy = 0; copy < count; copy++, displacement += extent) {
        CHECK(m->entries + old->entries <= MAX_ENTRIES);
        for (int i = 0; i < old->entries; i++) {
            m->map[m->entries] = old->map[i];
            m->map[m->entries++].at += displacement;
        }
        if (!old->has_markers)
            continue;
        if (!m->has_markers || old->lb_marker + displacement < m->lb_marker)
            m->lb_marker = old->lb_marker + displacement;
        if (!m->has_markers || old->ub_marker + displacement > m->ub_marker)
            m->ub_marker = old->ub_marker + displacement;
        m->has_markers = true;
    }
}

static void model_mark(model *m, MPI_Aint lb, MPI_Aint extent)
{
    m->has_markers = true;
    m->lb_marker = lb;
    m->ub_marker = lb + extent;
}

static void model_free(model *m)
{
    if (m->is_derived)
        MPI_Type_free(&m->type);
    free(m);
}

/* With `ordered`, the bytes of any number of elements ascend from 0 or above, as a filetype's must. */
static model *random_model(int depth, int room, bool ordered);

static void make_basic(model *m)
{
    MPI_Datatype types[] = {MPI_CHAR,   MPI_SHORT,      MPI_INT,      MPI_FLOAT,
                            MPI_DOUBLE, MPI_DOUBLE_INT, MPI_SHORT_INT};
    int sizes[] = {1, 2, 4, 4, 8, 8, 2};
    int choice = random_in(0, 6);
    m->type = types[choice];
    m->map[m->entries++].size = sizes[choice];
    if (choice >= 5) {
        m->map[1].at = choice == 5 ? 8 : 4;
        m->map[m->entries++].size = 4;
    }
}

static void make_vector(model *m, const model *old, int copies, bool ordered)
{
    int length = random_in(0, 9) ? random_in(1, copies < 20 ? copies : 20) : 0;
    int count = random_in(0, 19) ? random_in(1, copies / (length ? length : 1)) : 0;
    int stride = ordered || random_in(0, 3) ? length + random_in(0, 3) : random_in(-length - 3, length);
    MPI_Aint bytes = stride * model_extent(old);
    if (random_in(0, 1)) {
        MPI_Type_vector(count, length, stride, old->type, &m->type);
    } else {
        bytes += random_in(0, 9);
        MPI_Type_create_hvector_c(count, length, bytes, old->type, &m->type);
    }
    for (int i = 0; i < count; i++)
        model_add(m, old, length, i * bytes);
}

static void make_indexed(model *m, const model *old, int copies, bool ordered)
{
    int form = random_in(0, 3);
    bool same_lengths = form >= 2;
    int count = random_in(0, copies < MAX_BLOCKS ? copies : MAX_BLOCKS);
    int longest = count && copies / count < 12 ? copies / count : 12;
    int common_length = random_in(1, longest);
    int widest_gap = random_in(0, 3);
    int lengths[MAX_BLOCKS], places[MAX_BLOCKS];
    MPI_Aint bytes[MAX_BLOCKS];
    for (int i = 0, next = 0; i < count; i++) {
        lengths[i] = same_lengths ? common_length : random_in(0, longest);
        places[i] = ordered || random_in(0, 7) ? next + random_in(0, widest_gap) : random_in(-30, 30);
        next = places[i] + lengths[i];
        bytes[i] = places[i] * model_extent(old) + (form % 2 ? i * widest_gap : 0);
        model_add(m, old, lengths[i], bytes[i]);
    }
    if (form == 0)
        MPI_Type_indexed(count, lengths, places, old->type, &m->type);
    else if (form == 1)
        MPI_Type_create_hindexed(count, lengths, bytes, old->type, &m->type);
    else if (form == 2)
        MPI_Type_create_indexed_block(count, common_length, places, old->type, &m->type);
    else
        MPI_Type_create_hindexed_block(count, common_length, bytes, old->type, &m->type);
}

static bool owns(int index, int size, int distribution, int block, int processes, int process)
{
    if (block == MPI_DISTRIBUTE_DFLT_DARG)
        block = distribution == MPI_DISTRIBUTE_CYCLIC ? 1 : (size + processes - 1) / processes;
    return distribution == MPI_DISTRIBUTE_NONE || index / block % processes == process;
}

static void make_array(model *m, const model *old, int copies)
{
    int dimensions = random_in(1, 3), order = random_in(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int sizes[3], subsizes[3], starts[3], distributions[3], blocks[3], grid[3], place[3];
    int total = 1, processes = 1, rank = 0;
    for (int i = 0; i < dimensions; i++) {
        int all[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
        sizes[i] = random_in(1, copies / total < 9 ? copies / total : 9);
        subsizes[i] = random_in(1, sizes[i]);
        starts[i] = random_in(0, sizes[i] - subsizes[i]);
        distributions[i] = all[random_in(0, 2)];
        grid[i] = distributions[i] == MPI_DISTRIBUTE_NONE ? 1 : random_in(1, 3);
        int least = distributions[i] == MPI_DISTRIBUTE_BLOCK ? (sizes[i] + grid[i] - 1) / grid[i] : 1;
        blocks[i] = random_in(0, 1) ? MPI_DISTRIBUTE_DFLT_DARG : least + random_in(0, 2);
        place[i] = random_in(0, grid[i] - 1);
        rank = rank * grid[i] + place[i];
        processes *= grid[i];
        total *= sizes[i];
    }

    bool is_subarray = random_in(0, 1);
    for (int item = 0; item < total; item++) {
        bool chosen = true;
        for (int step = 0, rest = item; step < dimensions; step++) {
            int i = order == MPI_ORDER_C ? dimensions - 1 - step : step;
            int index = rest % sizes[i];
            rest /= sizes[i];
            chosen &= is_subarray ? index >= starts[i] && index < starts[i] + subsizes[i]
                                  : owns(index, sizes[i], distributions[i], blocks[i], grid[i], place[i]);
        }
        model_add(m, old, chosen, item * model_extent(old));
    }
    model_mark(m, 0, total * model_extent(old));
    if (is_subarray)
        MPI_Type_create_subarray(dimensions, sizes, subsizes, starts, order, old->type, &m->type);
    else
        MPI_Type_create_darray(processes, rank, dimensions, sizes, distributions, blocks, grid, order,
                               old->type, &m->type);
}

static void make_resized(model *m, const model *old, bool ordered)
{
    MPI_Aint lb = random_in(-16, 16);
    MPI_Aint extent = model_extent(old) + random_in(0, 16);
    if (!ordered && !random_in(0, 3))
        extent = random_in(0, 1) ? -extent : random_in(0, 8);
    MPI_Type_create_resized(old->type, lb, extent, &m->type);
    model_add(m, old, 1, 0);
    model_mark(m, lb, extent);
}

static void make_struct(model *m, int depth, int room, bool ordered)
{
    int count = random_in(0, 5), lengths[5];
    MPI_Aint places[5], low, high;
    MPI_Datatype types[5];
    model *members[5];
    for (int i = 0; i < count; i++) {
        lengths[i] = random_in(0, 3);
        members[i] = random_model(random_in(0, depth - 1), room / 15, ordered);
        types[i] = members[i]->type;
        model_true_bounds(m, &low, &high);
        places[i] =
            ordered || random_in(0, 5) ? high + random_in(0, 1) * random_in(0, 9) : random_in(-99, 99);
        model_add(m, members[i], lengths[i], places[i]);
    }
    MPI_Type_create_struct(count, lengths, places, types, &m->type);
    for (int i = 0; i < count; i++)
        model_free(members[i]);

    /* Markers in one member would leave the others outside the extent. */
    if (ordered && m->has_markers) {
        MPI_Datatype inner = m->type;
        model_true_bounds(m, &low, &high);
        MPI_Type_create_resized(inner, 0, high, &m->type);
        MPI_Type_free(&inner);
        model_mark(m, 0, high);
    }
}

static model *random_model(int depth, int room, bool ordered)
{
    model *m = calloc(1, sizeof *m);
    int kind = random_in(0, 8);
    m->is_derived = depth > 0 && room >= 30;
    if (!m->is_derived) {
        make_basic(m);
        return m;
    }
    if (kind >= 7) {
        make_struct(m, depth, room, ordered);
        return m;
    }

    model *old = random_model(depth - 1, room / random_in(2, 8), ordered);
    int copies = room / (old->entries ? old->entries : 8);
    if (kind == 0) {
        int count = random_in(0, copies < 9 ? copies : 9);
        MPI_Type_contiguous(count, old->type, &m->type);
        model_add(m, old, count, 0);
    } else if (kind <= 2) {
        make_vector(m, old, copies, ordered);
    } else if (kind <= 4) {
        make_indexed(m, old, copies, ordered);
    } else if (kind == 5) {
        make_array(m, old, copies);
    } else {
        make_resized(m, old, ordered);
    }
    model_free(old);
    return m;
}

/* The displacement of each byte in the stream of `count` elements. The caller frees it. */
static MPI_Aint *model_places(const model *m, int count)
{
    MPI_Aint *places = malloc((size_t)(count * model_size(m) + 1) * sizeof *places), *next = places;
    MPI_Aint extent = model_extent(m);
    for (int copy = 0; copy < count; copy++) {
        for (int i = 0; i < m->entries; i++) {
            for (int byte = 0; byte < m->map[i].size; byte++)
                *next++ = copy * extent + m->map[i].at + byte;
        }
    }
    return places;
}
