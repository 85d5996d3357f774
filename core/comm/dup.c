/* Duplicates, blocking and nonblocking. */
#include "base/memory.h"
#include "core/comm/private.h"
#include "core/error/error.h"
#include "core/request/wait.h"
#include "core/topology/topology.h"

static tenon_comm *new_twin(const tenon_comm *comm)
{
    return tenon_comm_new(comm, comm->group, tenon_comm_is_inter(comm) ? comm->peers : NULL);
}

int tenon_comm_dup_private(tenon_comm *comm, tenon_comm **copy)
{
    tenon_context_block share;
    int error = tenon_context_take(comm, &share);
    if (error)
        return error;
    *copy = new_twin(comm);
    tenon_comm_set_contexts(*copy, &share);
    return TENON_SUCCESS;
}

/* Gives a duplicate what the program can see of it. On failure frees it. */
static int furnish(tenon_comm *comm, tenon_info *info, tenon_comm **copy)
{
    tenon_comm *twin = *copy;
    tenon_handle_open(&twin->object);
    twin->topology = comm->topology;
    if (twin->topology)
        twin->topology->references++;
    if (info)
        tenon_comm_set_info(twin, info);
    if (!comm->attributes.newest)
        return TENON_SUCCESS;

    int error = tenon_attributes_copy(&comm->object, &comm->attributes, &twin->attributes);
    if (error) {
        tenon_attributes_clear(&twin->object, &twin->attributes);
        tenon_handle_close(&twin->object);
        *copy = NULL;
    }
    return error;
}

int tenon_comm_dup_with_info(tenon_comm *comm, tenon_info *info, tenon_comm **copy)
{
    *copy = NULL;
    int error = tenon_comm_dup_private(comm, copy);
    return error ? error : furnish(comm, info, copy);
}

int tenon_comm_dup(tenon_comm *comm, tenon_comm **copy)
{
    return tenon_comm_dup_with_info(comm, NULL, copy);
}

/* A nonblocking duplication that found no spare id. The new block goes to the duplicate alone, since the
 * members would not all see it arrive at the same point among their calls on the parent. */
typedef struct pending_dup {
    tenon_link link;
    tenon_context_agreement agreement;
    tenon_comm *copy;
    tenon_request *request;
} pending_dup;

static tenon_link pending_dups = TENON_EMPTY_LIST(pending_dups);

/* Ends the allgathers that are complete, and returns whether none is left. */
static bool collect_allgathers(pending_dup *dup)
{
    for (size_t i = 0; i < tenon_array_length(dup->agreement.requests); i++) {
        tenon_request *allgather = dup->agreement.requests[i];
        if (!allgather)
            continue;
        if (!allgather->complete)
            return false;
        if (allgather->status.error)
            dup->request->status.error = allgather->status.error;
        tenon_request_destroy(allgather);
        dup->agreement.requests[i] = NULL;
    }
    return true;
}

static bool poll_dups(void);
static const tenon_poller poller = {.poll = poll_dups};

static bool poll_dups(void)
{
    bool progressed = false;
    tenon_list_for_each(link, &pending_dups) {
        pending_dup *dup = tenon_container_of(link, pending_dup, link);
        if (!collect_allgathers(dup))
            continue;
        tenon_context_agreement_finish(&dup->agreement, dup->copy);
        tenon_comm_set_contexts(dup->copy, &dup->agreement.block);
        tenon_object_release(&dup->copy->object);
        tenon_request_complete(dup->request);
        tenon_list_remove(link);
        tenon_free(dup);
        progressed = true;
    }
    if (tenon_list_is_empty(&pending_dups))
        tenon_poller_remove(&poller);
    return progressed;
}

static tenon_comm *start_agreed_dup(tenon_comm *comm, tenon_request *request)
{
    pending_dup *dup = tenon_alloc(sizeof *dup);
    *dup = (pending_dup){.copy = new_twin(comm), .request = request};
    tenon_object_retain(&dup->copy->object);
    request->status.error = tenon_context_agreement_start(&dup->agreement, comm, false);
    tenon_list_append(&pending_dups, &dup->link);
    tenon_poller_add(&poller);
    return dup->copy;
}

int tenon_comm_idup_with_info(tenon_comm *comm, tenon_info *info, tenon_comm **copy, tenon_request **request)
{
    *request = tenon_request_create(&tenon_plain_request, &comm->object);
    if (tenon_context_is_spare(comm)) {
        tenon_comm_dup_private(comm, copy);
        tenon_request_complete(*request);
    } else {
        *copy = start_agreed_dup(comm, *request);
    }
    int error = furnish(comm, info, copy);
    if (error) {
        tenon_request_free(*request);
        *request = NULL;
    }
    return error;
}

int tenon_comm_idup(tenon_comm *comm, tenon_comm **copy, tenon_request **request)
{
    return tenon_comm_idup_with_info(comm, NULL, copy, request);
}
