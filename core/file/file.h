/* Files: the MPI procedures. */
#pragma once

#include "base/list.h"
#include "core/comm/comm.h"
#include "core/datatype/datatype.h"
#include "core/request/request.h"
#include "framework/io/io.h"

/* What distinguishes the reading and writing procedures: one choice from each group. */
typedef enum tenon_file_how {
    TENON_FILE_READ = 0,
    TENON_FILE_WRITE = 1,

    TENON_FILE_INDIVIDUAL = 0,
    TENON_FILE_AT = 2,
    TENON_FILE_SHARED = 4,

    TENON_FILE_INDEPENDENT = 0,
    TENON_FILE_ALL = 8,

    /* The table of procedures takes one constant. */
    TENON_FILE_READ_AT = TENON_FILE_READ | TENON_FILE_AT,
    TENON_FILE_READ_SHARED = TENON_FILE_READ | TENON_FILE_SHARED,
    TENON_FILE_READ_ALL = TENON_FILE_READ | TENON_FILE_ALL,
    TENON_FILE_READ_AT_ALL = TENON_FILE_READ_AT | TENON_FILE_ALL,
    TENON_FILE_READ_ORDERED = TENON_FILE_READ_SHARED | TENON_FILE_ALL,
    TENON_FILE_WRITE_AT = TENON_FILE_WRITE | TENON_FILE_AT,
    TENON_FILE_WRITE_SHARED = TENON_FILE_WRITE | TENON_FILE_SHARED,
    TENON_FILE_WRITE_ALL = TENON_FILE_WRITE | TENON_FILE_ALL,
    TENON_FILE_WRITE_AT_ALL = TENON_FILE_WRITE_AT | TENON_FILE_ALL,
    TENON_FILE_WRITE_ORDERED = TENON_FILE_WRITE_SHARED | TENON_FILE_ALL,
} tenon_file_how;

typedef struct tenon_file {
    tenon_object object;
    tenon_errhandler *errhandler;
    tenon_comm *comm; /* a private duplicate */
    const mca_io_module *module;
    mca_io_file *opened;
    char *path;
    int mode;
    bool atomic;
    bool unsynced; /* this process may have written since the last sync */

    /* The view as the program gave it, and as it lies in the file's representation. */
    tenon_type *etype;
    tenon_type *filetype;
    const struct tenon_representation *representation;
    mca_io_view view;
    int64_t etype_bytes;
    int64_t position; /* the individual pointer, in etypes */

    /* Collective accesses that have not ended, oldest first; and the link among files that have some. */
    tenon_link jobs;
    tenon_link busy;

    /* A split collective does all its work in its first half. */
    bool split_active;
    tenon_file_how split_how;
    int64_t split_bytes;
} tenon_file;

/* Closes what the program left open, without communicating. */
void tenon_files_close(void);

int tenon_file_open(tenon_comm *comm, const char *path, int mode, tenon_info *info, tenon_file **opened);
int tenon_file_close(tenon_file **closed);
int tenon_file_delete(const char *path);
int tenon_file_get_size(tenon_file *file, int64_t *size);
int tenon_file_set_size(tenon_file *file, int64_t size);
int tenon_file_preallocate(tenon_file *file, int64_t size);
int tenon_file_get_group(tenon_file *file, tenon_group **group);
int tenon_file_get_amode(tenon_file *file, int *mode);
int tenon_file_set_info(tenon_file *file, tenon_info *info);
int tenon_file_get_info(tenon_file *file, tenon_info **info);
int tenon_file_set_atomicity(tenon_file *file, int atomic);
int tenon_file_get_atomicity(tenon_file *file, int *atomic);
int tenon_file_sync(tenon_file *file);

int tenon_file_set_view(tenon_file *file, int64_t displacement, tenon_type *etype, tenon_type *filetype,
                        const char *representation, tenon_info *info);
int tenon_file_get_view(tenon_file *file, int64_t *displacement, tenon_type **etype, tenon_type **filetype,
                        char *representation);
int tenon_file_get_byte_offset(tenon_file *file, int64_t offset, int64_t *displacement);
int tenon_file_get_type_extent(tenon_file *file, tenon_type *type, int64_t *extent);
int tenon_register_datarep(const char *name, tenon_callback read, tenon_callback write,
                           tenon_callback extent);

int tenon_file_seek(tenon_file *file, int64_t offset, int whence);
int tenon_file_get_position(tenon_file *file, int64_t *offset);
int tenon_file_seek_shared(tenon_file *file, int64_t offset, int whence);
int tenon_file_get_position_shared(tenon_file *file, int64_t *offset);

/* `offset` is read only with TENON_FILE_AT. */
int tenon_file_access(tenon_file_how how, int64_t offset, tenon_file *file, const void *buffer, int64_t count,
                      tenon_type *type, tenon_status *status);
int tenon_file_start(tenon_file_how how, int64_t offset, tenon_file *file, const void *buffer, int64_t count,
                     tenon_type *type, tenon_request **request);
int tenon_file_begin(tenon_file_how how, int64_t offset, tenon_file *file, const void *buffer, int64_t count,
                     tenon_type *type);
int tenon_file_end(tenon_file_how how, tenon_file *file, tenon_status *status);
