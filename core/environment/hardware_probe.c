/* The part that links to hwloc. It is a module of its own, so that programs which never ask do not load it.
 */
#include "core/environment/hardware.h"

#include <hwloc.h>
#include <stdio.h>

static void add_level(tenon_resources *resources, hwloc_topology_t topology, int depth,
                      hwloc_const_cpuset_t own)
{
    if (resources->count == TENON_RESOURCE_LIMIT)
        return;
    tenon_resource *level = &resources->levels[resources->count++];
    snprintf(level->type, sizeof level->type, "%s",
             hwloc_obj_type_string(hwloc_get_depth_type(topology, depth)));
    level->index = -1;
    for (hwloc_obj_t object = hwloc_get_obj_by_depth(topology, depth, 0); object && level->index < 0;
         object = object->next_cousin) {
        if (hwloc_bitmap_isincluded(own, object->cpuset))
            level->index = (int)object->logical_index;
    }
}

static void add_levels(tenon_resources *resources, hwloc_topology_t topology, hwloc_const_cpuset_t own)
{
    /* Memory nodes hang beside the tree, below the level that is their parent. */
    int memory_depth = hwloc_get_memory_parents_depth(topology);
    resources->count = 0;
    for (int depth = 0; depth < hwloc_topology_get_depth(topology); depth++) {
        add_level(resources, topology, depth, own);
        if (depth == (memory_depth < 0 ? 0 : memory_depth))
            add_level(resources, topology, HWLOC_TYPE_DEPTH_NUMANODE, own);
    }
}

int tenon_hardware_probe(tenon_resources *resources)
{
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return -1;
    hwloc_cpuset_t own = hwloc_bitmap_alloc();
    int result = own ? hwloc_topology_load(topology) : -1;
    if (result == 0)
        result = hwloc_get_cpubind(topology, own, HWLOC_CPUBIND_PROCESS);
    if (result == 0) {
        hwloc_bitmap_and(own, own, hwloc_topology_get_topology_cpuset(topology));
        add_levels(resources, topology, own);
    }
    hwloc_bitmap_free(own);
    hwloc_topology_destroy(topology);
    return result;
}
