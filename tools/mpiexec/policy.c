#include "tools/mpiexec/policy.h"

#include "base/message.h"
#include "tools/mpiexec/options.h"
#include "tools/mpiexec/stated_limits.h"

#include <string.h>

static const struct {
    const char *name;
    int object;
} objects[] = {
    {"slot", OBJECT_SLOT},          {"hwthread", HWLOC_OBJ_PU},     {"core", HWLOC_OBJ_CORE},
    {"l1cache", HWLOC_OBJ_L1CACHE}, {"l2cache", HWLOC_OBJ_L2CACHE}, {"l3cache", HWLOC_OBJ_L3CACHE},
    {"numa", HWLOC_OBJ_NUMANODE},   {"package", HWLOC_OBJ_PACKAGE}, {"socket", HWLOC_OBJ_PACKAGE},
    {"node", HWLOC_OBJ_MACHINE},    {"none", OBJECT_NONE},
};

const char *policy_object_name(int object)
{
    for (size_t i = 0; i < tenon_array_length(objects); i++)
        if (objects[i].object == object)
            return objects[i].name;
    return "slot";
}

static int read_object(const char *option, const char *word)
{
    for (size_t i = 0; word && i < tenon_array_length(objects); i++)
        if (strcasecmp(word, objects[i].name) == 0)
            return objects[i].object;
    tenon_fatal("%s: \"%s\" is not one of slot, hwthread, core, l1cache, l2cache, l3cache, numa, package, "
                "socket, node and none",
                option, word ? word : "");
}

static void read_modifier(placement_policy *policy, const char *option, const char *word)
{
    /* These ask for what Tenon does anyway on one host. */
    static const char *const defaults[] = {"span", "fill", "overload-allowed", "if-supported", "corecpus"};
    for (size_t i = 0; i < tenon_array_length(defaults); i++)
        if (strcasecmp(word, defaults[i]) == 0)
            return;
    if (strcasecmp(word, "oversubscribe") == 0)
        policy->refuse_oversubscription = false;
    else if (strcasecmp(word, "nooversubscribe") == 0)
        policy->refuse_oversubscription = true;
    else if (strcasecmp(word, "hwtcpus") == 0)
        policy->cpu_type = HWLOC_OBJ_PU;
    else if (strncasecmp(word, "pe=", 3) != 0)
        tenon_fatal("%s: unknown modifier \"%s\"; there are pe=N, oversubscribe, nooversubscribe, hwtcpus, "
                    "span, overload-allowed and if-supported",
                    option, word);
    else if (!word_to_number(word + 3, 1, RANKS_PER_JOB_LIMIT, &policy->cpus_per_rank))
        tenon_fatal("%s: \"%s\" is not a number of CPUs", option, word + 3);
}

/* Reads [ppr:N:]OBJECT[:MODIFIER]..., where the object may be left out before the first colon. */
static int read_value(placement_policy *policy, const char *option, const char *value)
{
    if (!value)
        return OBJECT_DEFAULT;
    word_list parts = {0};
    words_add_split(&parts, value, ":,");
    int next = 0;
    if (value == options.map_by && parts.count > 0 && strcasecmp(parts.items[0], "ppr") == 0) {
        if (parts.count < 3 ||
            !word_to_number(parts.items[1], 1, RANKS_PER_HOST_LIMIT, &policy->ranks_per_object))
            tenon_fatal("%s: \"%s\" is not ppr:N:OBJECT with N from 1 to %d", option, value,
                        RANKS_PER_HOST_LIMIT);
        next = 2;
    }
    int object = OBJECT_DEFAULT;
    if (value[0] != ':')
        object = read_object(option, parts.count ? parts.items[next++] : NULL);
    for (; next < parts.count; next++)
        read_modifier(policy, option, parts.items[next]);
    words_clear(&parts);
    return object;
}

void policy_read(placement_policy *policy)
{
    *policy = (placement_policy){
        .cpu_type = options.use_hardware_threads ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE,
        .refuse_oversubscription = options.refuse_oversubscription,
    };
    policy->map_object = read_value(policy, "--map-by", options.map_by);
    policy->bind_object = read_value(policy, "--bind-to", options.bind_to);

    if (options.rank_by && strcasecmp(options.rank_by, "fill") == 0)
        policy->rank_object = OBJECT_SLOT;
    else if (options.rank_by && strcasecmp(options.rank_by, "span") == 0)
        policy->rank_object = policy->map_object;
    else
        policy->rank_object = read_value(policy, "--rank-by", options.rank_by);

    if (policy->map_object == HWLOC_OBJ_PU || policy->bind_object == HWLOC_OBJ_PU)
        policy->cpu_type = policy->map_object == HWLOC_OBJ_CORE ? policy->cpu_type : HWLOC_OBJ_PU;
}
