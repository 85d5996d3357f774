#include "tools/mpiexec/executable.h"

#include "base/memory.h"
#include "tools/mpiexec/process.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

/* Far above those of real programs. */
enum { SEGMENT_LIMIT = 128, DYNAMIC_ENTRY_LIMIT = 2048 };

typedef ElfW(Phdr) segment_header;
typedef ElfW(Dyn) dynamic_entry;

typedef struct elf_file {
    int descriptor;
    int segment_count;
    segment_header segments[SEGMENT_LIMIT];
} elf_file;

/* Returns how many whole items it read. */
static int read_items(const elf_file *file, uint64_t offset, void *items, size_t count, size_t bytes_each)
{
    ssize_t bytes = pread(file->descriptor, items, count * bytes_each, (off_t)offset);
    return bytes < 0 ? 0 : (int)(bytes / bytes_each);
}

static char *read_string(const elf_file *file, uint64_t offset)
{
    char text[PATH_MAX];
    text[read_items(file, offset, text, sizeof text - 1, 1)] = '\0';
    return tenon_string_copy(text);
}

static uint64_t offset_of_address(const elf_file *file, uint64_t address)
{
    for (const segment_header *each = file->segments; each < file->segments + file->segment_count; each++)
        if (each->p_type == PT_LOAD && address - each->p_vaddr < each->p_filesz)
            return each->p_offset + (address - each->p_vaddr);
    return 0;
}

static void read_dynamic_segment(executable_facts *facts, const elf_file *file, const segment_header *segment)
{
    dynamic_entry entries[DYNAMIC_ENTRY_LIMIT];
    size_t wanted = tenon_min((int64_t)(segment->p_filesz / sizeof *entries), DYNAMIC_ENTRY_LIMIT);
    int count = read_items(file, segment->p_offset, entries, wanted, sizeof *entries);
    uint64_t strings = 0;
    for (int i = 0; i < count && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == DT_STRTAB)
            strings = offset_of_address(file, entries[i].d_un.d_ptr);

    for (int i = 0; strings && i < count && entries[i].d_tag != DT_NULL; i++) {
        int64_t tag = entries[i].d_tag;
        if (tag == DT_NEEDED) {
            char *name = read_string(file, strings + entries[i].d_un.d_val);
            words_add(&facts->needed, name);
            tenon_free(name);
        } else if (tag == DT_RUNPATH || (tag == DT_RPATH && !facts->library_path)) {
            tenon_free(facts->library_path);
            facts->library_path = read_string(file, strings + entries[i].d_un.d_val);
            facts->path_wins = tag == DT_RPATH;
        }
    }
}

void executable_read(executable_facts *facts, const char *path)
{
    *facts = (executable_facts){0};
    elf_file file = {.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file.descriptor < 0)
        return;
    ElfW(Ehdr) header;
    if (read_items(&file, 0, &header, 1, sizeof header) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
        header.e_phentsize == sizeof(segment_header))
        file.segment_count = read_items(&file, header.e_phoff, file.segments,
                                        tenon_min(header.e_phnum, SEGMENT_LIMIT), sizeof(segment_header));
    for (const segment_header *each = file.segments; each < file.segments + file.segment_count; each++) {
        if (each->p_type == PT_DYNAMIC)
            read_dynamic_segment(facts, &file, each);
        else if (each->p_type == PT_INTERP && !facts->loader)
            facts->loader = read_string(&file, each->p_offset);
    }
    close(file.descriptor);
}

void executable_add_indirect_needs(executable_facts *facts, const char *path)
{
    /* Each line is "\tNAME => PATH (ADDRESS)". */
    char *listing = process_output((char *const[]){facts->loader, "--list", (char *)path, NULL});
    for (char *rest = listing; rest;) {
        char *line = strsep(&rest, "\n");
        char *arrow = strstr(line, " => ");
        if (arrow) {
            *arrow = '\0';
            words_add_split(&facts->needed, line, "\t");
        }
    }
    tenon_free(listing);
}

void executable_clear(executable_facts *facts)
{
    words_clear(&facts->needed);
    tenon_free(facts->loader);
    tenon_free(facts->library_path);
}
