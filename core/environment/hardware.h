/* Where in its host this process runs. */
#pragma once

enum { TENON_RESOURCE_LIMIT = 24, TENON_RESOURCE_NAME_BYTES = 32 };

/* One level of the host's hardware. */
typedef struct tenon_resource {
    char type[16]; /* as hwloc names it: "Package", "NUMANode", "L3Cache", "Core" */
    int index;     /* of the one instance that holds all of this process's CPUs; -1 if none does */
} tenon_resource;

typedef struct tenon_resources {
    int count;
    tenon_resource levels[TENON_RESOURCE_LIMIT]; /* the widest first */
} tenon_resources;

/* Looks at the process's binding now. The first call loads hwloc; if that fails it returns an error. */
int tenon_hardware_locate(tenon_resources *resources);

/* The level with this type, in any case and with or without "hwloc://"; NULL if the host has none. */
const tenon_resource *tenon_hardware_find(const tenon_resources *resources, const char *type);

/* The name by which programs know a level: "hwloc://Package". */
void tenon_hardware_name(const tenon_resource *level, char name[TENON_RESOURCE_NAME_BYTES]);

/* The one function of hardware_probe.so. Returns 0, or -1 with errno set. */
typedef int tenon_hardware_probe_function(tenon_resources *resources);
tenon_hardware_probe_function tenon_hardware_probe;
