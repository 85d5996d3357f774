/* Opening and closing files, and their properties. */
#include "core/file/private.h"

#include "base/memory.h"
#include "framework/io/select.h"
#include "mca/parameter.h"

#include <inttypes.h>

static bool sync_on_close;
static const mca_parameter_spec parameters[] = {
    MCA_BOOL("io_base_sync_on_close", &sync_on_close, "true",
             "MPI_File_close waits until written data is on the storage device, as the standard asks"),
    {0},
};
MCA_LIBRARY_PARAMETERS(parameters);

static void destroy(tenon_object *object)
{
    tenon_file *file = (tenon_file *)object;
    if (file->opened)
        file->module->close(file->opened, false);
    tenon_file_release_view(file);
    tenon_errhandler_release(file->errhandler);
    tenon_object_release(&file->comm->object);
    tenon_free(file->path);
    tenon_free(file);
}

static void close_handle(tenon_object *object, void *context)
{
    (void)context;
    tenon_file_drain((tenon_file *)object);
    tenon_handle_close(object);
}

void tenon_files_close(void)
{
    tenon_handle_for_each(TENON_KIND_FILE, close_handle, NULL);
    tenon_representations_close();
    mca_io_close();
}

static int check_mode(int mode)
{
    int directions = TENON_MODE_RDONLY | TENON_MODE_WRONLY | TENON_MODE_RDWR;
    int options = TENON_MODE_CREATE | TENON_MODE_EXCL | TENON_MODE_DELETE_ON_CLOSE | TENON_MODE_UNIQUE_OPEN |
                  TENON_MODE_SEQUENTIAL | TENON_MODE_APPEND;
    if (mode & ~(directions | options))
        return tenon_error(TENON_ERR_AMODE, "the access mode %#x has bits that are not modes of a file",
                           mode);
    if (__builtin_popcount(mode & directions) != 1)
        return tenon_error(
            TENON_ERR_AMODE,
            "the access mode needs exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR");
    if ((mode & TENON_MODE_RDONLY) && (mode & (TENON_MODE_CREATE | TENON_MODE_EXCL)))
        return tenon_error(TENON_ERR_AMODE, "MPI_MODE_RDONLY excludes MPI_MODE_CREATE and MPI_MODE_EXCL");
    if ((mode & TENON_MODE_RDWR) && (mode & TENON_MODE_SEQUENTIAL))
        return tenon_error(TENON_ERR_AMODE, "MPI_MODE_RDWR excludes MPI_MODE_SEQUENTIAL");
    return TENON_SUCCESS;
}

static int select_module(const char *path, const mca_io_module **module)
{
    if (!*path)
        return tenon_error(TENON_ERR_BAD_FILE, "the file name is empty");
    *module = mca_io_select(path);
    if (!*module)
        return tenon_error(TENON_ERR_UNSUPPORTED_OPERATION, "no selected io component accepts \"%s\"", path);
    return TENON_SUCCESS;
}

static int go_to_end(tenon_file *file)
{
    int error = tenon_file_agree(file->comm, tenon_file_end_offset(file, &file->position));
    return error ? error : tenon_file_move_shared(file, file->position, TENON_SEEK_SET);
}

static int open_module(tenon_file *file, const tenon_info *info)
{
    int error = check_mode(file->mode);
    if (!error)
        error = select_module(file->path, &file->module);
    error = tenon_file_agree_on(file->comm, error, file->mode, "the access mode");
    if (error)
        return error;
    error = file->module->open(file->comm, file->path, file->mode, info, &file->opened);
    error = tenon_file_agree(file->comm, error);
    if (!error)
        error = tenon_file_agree(file->comm, file->module->configure(file->opened, &file->view, info));
    return error || !(file->mode & TENON_MODE_APPEND) ? error : go_to_end(file);
}

int tenon_file_open(tenon_comm *comm, const char *path, int mode, tenon_info *info, tenon_file **opened)
{
    if (tenon_comm_is_inter(comm))
        return tenon_error(TENON_ERR_COMM, "a file cannot be opened on an intercommunicator");
    tenon_comm *own;
    int error = tenon_comm_dup_private(comm, &own);
    if (error)
        return error;

    tenon_file *file = tenon_alloc(sizeof *file);
    *file = (tenon_file){
        .errhandler = tenon_errhandler_retain(tenon_errhandler_for_new_files()),
        .comm = own,
        .path = tenon_string_copy(path),
        .mode = mode,
    };
    tenon_object_init(&file->object, TENON_KIND_FILE, destroy);
    tenon_list_init(&file->jobs);
    tenon_file_set_default_view(file);

    error = open_module(file, info);
    if (error) {
        tenon_object_release(&file->object);
        return error;
    }
    tenon_handle_open(&file->object);
    *opened = file;
    return TENON_SUCCESS;
}

static int sync_writes(tenon_file *file)
{
    int error = file->unsynced ? file->module->sync(file->opened) : TENON_SUCCESS;
    file->unsynced = error != TENON_SUCCESS;
    return error;
}

int tenon_file_close(tenon_file **closed)
{
    tenon_file *file = *closed;
    bool deleting = file->mode & TENON_MODE_DELETE_ON_CLOSE;
    tenon_file_drain(file);
    int error = tenon_file_agree(file->comm, sync_on_close && !deleting ? sync_writes(file) : TENON_SUCCESS);

    int last_error = file->module->close(file->opened, deleting && file->comm->rank == 0);
    file->opened = NULL;
    error = tenon_file_agree(file->comm, error ? error : last_error);

    if (error)
        tenon_error_blame(&file->object);
    tenon_handle_close(&file->object);
    *closed = NULL;
    return error;
}

int tenon_file_delete(const char *path)
{
    const mca_io_module *module;
    int error = select_module(path, &module);
    return error ? error : module->remove(path);
}

int tenon_file_sync(tenon_file *file)
{
    tenon_file_drain(file);
    return tenon_file_agree(file->comm, sync_writes(file));
}

int tenon_file_get_size(tenon_file *file, int64_t *size)
{
    return file->module->get_size(file->opened, size);
}

static int change_size(tenon_file *file, int64_t size, int (*change)(mca_io_file *, int64_t))
{
    tenon_file_drain(file);
    int error = tenon_file_check_not_sequential(file);
    if (size < 0)
        error = tenon_error(TENON_ERR_ARG, "the size %" PRId64 " is negative", size);
    if (file->mode & TENON_MODE_RDONLY)
        error = tenon_error(TENON_ERR_READ_ONLY, "\"%s\" is open only for reading", file->path);
    error = tenon_file_agree_on(file->comm, error, size, "the size");
    if (error)
        return error;
    file->unsynced |= file->comm->rank == 0;
    return tenon_file_agree(file->comm, file->comm->rank == 0 ? change(file->opened, size) : TENON_SUCCESS);
}

int tenon_file_set_size(tenon_file *file, int64_t size)
{
    return change_size(file, size, file->module->resize);
}

int tenon_file_preallocate(tenon_file *file, int64_t size)
{
    return change_size(file, size, file->module->reserve);
}

int tenon_file_get_group(tenon_file *file, tenon_group **group)
{
    return tenon_comm_group(file->comm, group);
}

int tenon_file_get_amode(tenon_file *file, int *mode)
{
    *mode = file->mode;
    return TENON_SUCCESS;
}

int tenon_file_set_info(tenon_file *file, tenon_info *info)
{
    tenon_file_drain(file);
    return tenon_file_agree(file->comm, file->module->configure(file->opened, &file->view, info));
}

int tenon_file_get_info(tenon_file *file, tenon_info **info)
{
    const tenon_hint common[] = {
        {"filename", file->path}, {"mpi_memory_alloc_kinds", TENON_MEMORY_KINDS}, {0}};
    *info = tenon_hints_report(NULL, common);
    if (file->module->report_hints)
        file->module->report_hints(file->opened, *info);
    return TENON_SUCCESS;
}

int tenon_file_set_atomicity(tenon_file *file, int atomic)
{
    tenon_file_drain(file);
    int error = tenon_file_agree_on(file->comm, TENON_SUCCESS, atomic != 0, "the atomicity flag");
    if (!error)
        file->atomic = atomic != 0;
    return error;
}

int tenon_file_get_atomicity(tenon_file *file, int *atomic)
{
    *atomic = file->atomic;
    return TENON_SUCCESS;
}
