/* Stands in for libfabric, and makes its software providers as demanding as verbs or efa: regions are
 * addressed by virtual address under the provider's keys, and every local buffer needs a descriptor. */
#include <assert.h>
#include <dlfcn.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_rma.h>
#include <stdio.h>

#define REAL_FUNCTION(name)                                                                                  \
    ((__typeof__(name) *)dlsym(dlopen(REAL_LIBRARY, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND), #name))

enum { DEMANDS = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY };

/* The provider's own tables, and our altered copies. */
static struct fi_ops_fabric *real_fabric, fabric_table;
static struct fi_ops_domain *real_domain, domain_table;
static struct fi_ops_msg *real_messages, message_table;
static struct fi_ops_rma *real_rma, rma_table;

static void check(const char *kind, const void *descriptor, const void *context)
{
    assert(descriptor && context);
    printf("checked a %s\n", kind);
}

static ssize_t checked_send(struct fid_ep *endpoint, const struct fi_msg *message, uint64_t flags)
{
    check("send", message->desc[0], message->context);
    return real_messages->sendmsg(endpoint, message, flags);
}

static ssize_t checked_recv(struct fid_ep *endpoint, void *buffer, size_t bytes, void *descriptor,
                            fi_addr_t from, void *context)
{
    check("receive", descriptor, context);
    return real_messages->recv(endpoint, buffer, bytes, descriptor, from, context);
}

static ssize_t checked_read(struct fid_ep *endpoint, void *buffer, size_t bytes, void *descriptor,
                            fi_addr_t from, uint64_t address, uint64_t key, void *context)
{
    check("read", descriptor, context);
    assert(address != 0);
    return real_rma->read(endpoint, buffer, bytes, descriptor, from, address, key, context);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint,
                         void *context)
{
    int error = real_domain->endpoint(domain, info, endpoint, context);
    /* A provider opens its own connections through this slot too. */
    if (error || info->ep_attr->type != FI_EP_RDM)
        return error;
    message_table = *(real_messages = (*endpoint)->msg);
    message_table.sendmsg = checked_send;
    message_table.recv = checked_recv;
    (*endpoint)->msg = &message_table;
    rma_table = *(real_rma = (*endpoint)->rma);
    rma_table.read = checked_read;
    (*endpoint)->rma = &rma_table;
    return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    int error = real_fabric->domain(fabric, info, domain, context);
    assert(!error);
    domain_table = *(real_domain = (*domain)->ops);
    domain_table.endpoint = open_endpoint;
    (*domain)->ops = &domain_table;
    return 0;
}

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context)
{
    int error = REAL_FUNCTION(fi_fabric)(attributes, fabric, context);
    assert(!error);
    fabric_table = *(real_fabric = (*fabric)->ops);
    fabric_table.domain = open_domain;
    (*fabric)->ops = &fabric_table;
    return 0;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **offers)
{
    assert((hints->domain_attr->mr_mode & DEMANDS) == DEMANDS);
    int error = REAL_FUNCTION(fi_getinfo)(version, node, service, flags, hints, offers);
    for (struct fi_info *offer = error ? NULL : *offers; offer; offer = offer->next)
        offer->domain_attr->mr_mode |= DEMANDS;
    return error;
}

struct fi_info *fi_dupinfo(const struct fi_info *info)
{
    return REAL_FUNCTION(fi_dupinfo)(info);
}

void fi_freeinfo(struct fi_info *info)
{
    REAL_FUNCTION(fi_freeinfo)(info);
}

const char *fi_strerror(int error)
{
    return REAL_FUNCTION(fi_strerror)(error);
}
