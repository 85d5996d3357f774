/* A pml layer as an earlier release would have built it: its table ends before the optional slots. */
#include "core/datatype/datatype.h"
#include "core/request/request.h"
#include "framework/pml/pml.h"
#include "mca/component.h"

#include <stdio.h>
#include <stdlib.h>

static mca_pml_module below;

static const char *open_layer(const mca_pml_module *next)
{
    below = *next;
    return NULL;
}

static void send(tenon_request *request)
{
    printf("old layer saw %lld bytes\n", (long long)request->transfer.count * request->transfer.type->size);
    below.send(request);
}

static void recv(tenon_request *request)
{
    below.recv(request);
}

static bool probe(const tenon_transfer *wanted, tenon_status *status, void **matched)
{
    return below.probe(wanted, status, matched);
}

static void recv_matched(tenon_request *request, void *matched)
{
    below.recv_matched(request, matched);
}

static void cancel(tenon_request *request)
{
    below.cancel(request);
}

static const mca_pml_module module = {
    .size = offsetof(mca_pml_module, cancel) + sizeof module.cancel,
    .open = open_layer,
    .send = send,
    .recv = recv,
    .probe = probe,
    .recv_matched = recv_matched,
    .cancel = cancel,
    /* Past the end of the table, so the loader must never look at it. */
    .finalize = abort,
};

MCA_COMPONENT(pml, old, .is_layer = true, .table = &module);
