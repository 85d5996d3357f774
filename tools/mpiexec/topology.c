#include "tools/mpiexec/topology.h"

#include "base/memory.h"
#include "base/message.h"
#include "tools/mpiexec/options.h"
#include "tools/mpiexec/policy.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

hwloc_topology_t topology;

hwloc_cpuset_t topology_new_set(void)
{
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    if (!set)
        tenon_fatal("out of memory for a set of CPUs");
    return set;
}

static void restrict_to(hwloc_cpuset_t cpus)
{
    if (!hwloc_bitmap_isincluded(hwloc_topology_get_topology_cpuset(topology), cpus) &&
        hwloc_topology_restrict(topology, cpus, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS) != 0)
        tenon_fatal("cannot keep to the permitted CPUs: %s", strerror(errno));
    hwloc_bitmap_free(cpus);
}

void topology_open(hwloc_obj_type_t cpu_type)
{
    /* hwloc's plugins find devices and take far longer to load than the job takes to start. Its x86 backend
     * adds nothing that placement needs, and has to run on each CPU in turn. Ranks do not inherit this. */
    setenv("HWLOC_PLUGINS_PATH", "", 1);
    bool is_ready = hwloc_topology_init(&topology) == 0;
    if (is_ready)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (!is_ready || hwloc_topology_load(topology) != 0)
        tenon_fatal("cannot find this host's processors: %s", strerror(errno));

    hwloc_cpuset_t inherited = topology_new_set();
    if (hwloc_get_cpubind(topology, inherited, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(inherited);
    restrict_to(inherited);
    if (options.cpu_set)
        restrict_to(topology_read_list(options.cpu_set, cpu_type,
                                       hwloc_topology_get_topology_cpuset(topology), "--cpu-set"));
}

int topology_depth(int type)
{
    int depth = hwloc_get_type_depth(topology, type);
    if (depth != HWLOC_TYPE_DEPTH_UNKNOWN && depth != HWLOC_TYPE_DEPTH_MULTIPLE)
        return depth;
    if (type == HWLOC_OBJ_CORE)
        return hwloc_get_type_depth(topology, HWLOC_OBJ_PU);
    if (type == HWLOC_OBJ_PACKAGE)
        return 0;
    tenon_fatal("this host shows no %s to place ranks on", policy_object_name(type));
}

/* Cuts `range` in place. */
static bool read_range(char *range, int count, int *first, int *last)
{
    if (strcmp(range, "*") == 0) {
        *first = 0;
        *last = count - 1;
        return true;
    }
    char *dash = strchr(range, '-');
    if (dash)
        *dash = '\0';
    return word_to_number(range, 0, count - 1, first) &&
           word_to_number(dash ? dash + 1 : range, *first, count - 1, last);
}

hwloc_cpuset_t topology_read_list(const char *list, int type, hwloc_const_cpuset_t within, const char *place)
{
    int depth = topology_depth(type);
    int count = (int)hwloc_get_nbobjs_inside_cpuset_by_depth(topology, within, depth);
    hwloc_cpuset_t cpus = topology_new_set();
    word_list ranges = {0};
    words_add_split(&ranges, list, ",");
    bool valid = ranges.count > 0;
    for (int i = 0; valid && i < ranges.count; i++) {
        int first = 0;
        int last = 0;
        valid = read_range(ranges.items[i], count, &first, &last);
        for (int index = first; valid && index <= last; index++)
            hwloc_bitmap_or(cpus, cpus,
                            hwloc_get_obj_inside_cpuset_by_depth(topology, within, depth, index)->cpuset);
    }
    if (!valid)
        tenon_fatal("%s: \"%.80s\" is not a list of %ss from 0 to %d", place, list, policy_object_name(type),
                    count - 1);
    words_clear(&ranges);
    return cpus;
}

static void append_set(char **text, hwloc_const_bitmap_t set)
{
    size_t bytes = hwloc_bitmap_list_snprintf(NULL, 0, set) + 1;
    char *list = tenon_alloc(bytes);
    hwloc_bitmap_list_snprintf(list, bytes, set);
    tenon_string_append(text, "%s", list);
    tenon_free(list);
}

static void append_objects(char **text, hwloc_const_cpuset_t cpus, int type)
{
    hwloc_bitmap_t indices = topology_new_set();
    hwloc_obj_t object = NULL;
    while (
        (object = hwloc_get_next_obj_covering_cpuset_by_depth(topology, cpus, topology_depth(type), object)))
        hwloc_bitmap_set(indices, object->logical_index);
    tenon_string_append(text, "%s%s ", policy_object_name(type), hwloc_bitmap_weight(indices) > 1 ? "s" : "");
    append_set(text, indices);
    hwloc_bitmap_free(indices);
}

char *topology_describe(hwloc_const_cpuset_t cpus)
{
    char *text = NULL;
    append_objects(&text, cpus, HWLOC_OBJ_PACKAGE);
    tenon_string_append(&text, ", ");
    append_objects(&text, cpus, HWLOC_OBJ_CORE);
    tenon_string_append(&text, " (CPU%s ", hwloc_bitmap_weight(cpus) > 1 ? "s" : "");
    append_set(&text, cpus);
    tenon_string_append(&text, ")");
    return text;
}
