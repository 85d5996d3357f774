#include "core/hang/symbols_private.h"

#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void write_place(Dwfl_Module *module, uintptr_t address, char *text, size_t room)
{
    Dwarf_Addr start = 0;
    const char *binary = last_part(dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL));
    const char *function = dwfl_module_addrname(module, address);
    Dwfl_Line *source = dwfl_module_getsrc(module, address);
    int line = 0;
    const char *file = source ? dwfl_lineinfo(source, NULL, &line, NULL, NULL, NULL) : NULL;
    if (function && file)
        snprintf(text, room, "%s (%s:%d)", function, last_part(file), line);
    else
        snprintf(text, room, "%s (%s+%#lx)", function ? function : "unnamed code", binary,
                 (unsigned long)(address - start));
}

/* The standard search for separate debugging files could ask a server on the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

void tenon_symbol_at(uintptr_t address, char *text, size_t room)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    Dwfl *process = dwfl_begin(&callbacks);
    if (!process)
        return;
    if (dwfl_linux_proc_report(process, getpid()) == 0 && dwfl_report_end(process, NULL, NULL) == 0) {
        Dwfl_Module *module = dwfl_addrmodule(process, address);
        if (module)
            write_place(module, address, text, room);
    }
    dwfl_end(process);
}
