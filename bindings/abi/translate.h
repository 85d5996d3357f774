/* Translations that the standard ABI does not need. bindings/common/entry.h includes this for the others. */
#pragma once

/* What the core leaves in a field that it did not fill, whose value the caller then keeps. */
enum { STATUS_UNTOUCHED = INT_MIN + 1 };

/* The integers of MPI_Type_get_contents include orders and distributions. */
void contents_to_abi(tenon_type *type, int *integers);

/* Some predefined attributes hold constants. */
void *attribute_to_c(int keyval, intptr_t value);
intptr_t attribute_to_f(int keyval, intptr_t value);

static inline void status_export_message(MPI_Status *theirs, const tenon_status *ours)
{
    theirs->MPI_SOURCE = rank_to_c(ours->source);
    theirs->MPI_TAG = anytag_to_c(ours->tag);
    status_set_hidden(theirs, ours->bytes, ours->cancelled);
}

static inline void status_export(MPI_Status *theirs, const tenon_status *ours)
{
    status_export_message(theirs, ours);
    theirs->MPI_ERROR = errorcode_to_c(ours->error);
}

static inline void status_import_message(tenon_status *ours, const MPI_Status *theirs)
{
    ours->source = rank_from_c(theirs->MPI_SOURCE);
    ours->tag = anytag_from_c(theirs->MPI_TAG);
    ours->bytes = status_bytes(theirs);
    ours->cancelled = status_cancelled(theirs);
}

static inline void status_import(tenon_status *ours, const MPI_Status *theirs)
{
    status_import_message(ours, theirs);
    ours->error = errorcode_from_c(theirs->MPI_ERROR);
}

static inline tenon_status *status_room(scratch_space *scratch, MPI_Status *given, int count)
{
    return given ? scratch_take(scratch, count, sizeof(tenon_status)) : NULL;
}

static inline tenon_status *status_read(MPI_Status *given, tenon_status *room, bool with_error)
{
    status_import_message(room, given);
    room->error = with_error ? errorcode_from_c(given->MPI_ERROR) : STATUS_UNTOUCHED;
    return room;
}

static inline tenon_status *statuses_open(MPI_Status *given, tenon_status *room, int count)
{
    if (!given)
        return NULL;
    for (int i = 0; i < count; i++) {
        room[i] = (tenon_status){.source = TENON_ANY_SOURCE,
                                 .tag = TENON_ANY_TAG,
                                 .error = STATUS_UNTOUCHED,
                                 .bytes = STATUS_UNTOUCHED};
    }
    return room;
}

void status_export_error(MPI_Status *theirs, int code);

static inline void statuses_write(MPI_Status *given, const tenon_status *statuses, int count)
{
    for (int i = 0; given && i < count; i++) {
        if (statuses[i].bytes != STATUS_UNTOUCHED)
            status_export_message(&given[i], &statuses[i]);
        if (tenon_unlikely(statuses[i].error != STATUS_UNTOUCHED))
            status_export_error(&given[i], statuses[i].error);
    }
}
