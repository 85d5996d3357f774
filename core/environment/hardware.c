#include "core/environment/hardware.h"

#include "base/memory.h"
#include "core/environment/environment.h"
#include "core/error/error.h"
#include "mca/location.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define PROVIDER "hwloc://"

static int run_probe(tenon_resources *resources)
{
    static tenon_hardware_probe_function *probe;
    if (!probe) {
        char *path = mca_location(MCA_FOLDER_PLUGINS, "hardware_probe.so");
        void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        tenon_free(path);
        probe = module ? (tenon_hardware_probe_function *)dlsym(module, "tenon_hardware_probe") : NULL;
        if (!probe)
            return tenon_error(TENON_ERR_OTHER, "cannot load hwloc: %s", dlerror());
    }
    if (probe(resources) != 0)
        return tenon_error(TENON_ERR_OTHER, "hwloc cannot describe this host: %s", strerror(errno));
    return TENON_SUCCESS;
}

int tenon_hardware_locate(tenon_resources *resources)
{
    /* A probe takes milliseconds, so its answer is kept until the binding changes. */
    static tenon_resources known;
    static cpu_set_t known_binding;
    cpu_set_t binding = {0};
    if (sched_getaffinity(0, sizeof binding, &binding) != 0 || !CPU_EQUAL(&binding, &known_binding)) {
        int error = run_probe(&known);
        if (error)
            return error;
        known_binding = binding;
    }
    *resources = known;
    return TENON_SUCCESS;
}

const tenon_resource *tenon_hardware_find(const tenon_resources *resources, const char *type)
{
    if (strncmp(type, PROVIDER, strlen(PROVIDER)) == 0)
        type += strlen(PROVIDER);
    for (int i = 0; i < resources->count; i++) {
        if (strcasecmp(resources->levels[i].type, type) == 0)
            return &resources->levels[i];
    }
    return NULL;
}

void tenon_hardware_name(const tenon_resource *level, char name[TENON_RESOURCE_NAME_BYTES])
{
    snprintf(name, TENON_RESOURCE_NAME_BYTES, PROVIDER "%s", level->type);
}

int tenon_get_hw_resource_info(tenon_info **info)
{
    tenon_resources resources;
    int error = tenon_hardware_locate(&resources);
    if (error)
        return error;
    tenon_info_create(info);
    for (int i = 0; i < resources.count; i++) {
        char name[TENON_RESOURCE_NAME_BYTES];
        tenon_hardware_name(&resources.levels[i], name);
        tenon_info_put(*info, name, resources.levels[i].index >= 0 ? "true" : "false");
    }
    return TENON_SUCCESS;
}
