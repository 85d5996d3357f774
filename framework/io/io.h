/* The io framework: moving bytes between memory and files. A file goes to the component of highest priority
 * that accepts its name.
 *
 * The core checks arguments, keeps views and individual pointers, converts representations and makes the
 * requests. After each collective function it spreads any rank's error to all, so a module that fails need
 * only finish its own communication. Errors are returned through tenon_error. */
#pragma once

#include "base/compiler.h"

struct tenon_comm;
struct tenon_info;
struct tenon_request;
struct tenon_type;

/* The module's own record of an open file. */
typedef struct mca_io_file mca_io_file;

/* The bytes that a process sees: the stream of `type`, laid on the file from `displacement`. */
typedef struct mca_io_view {
    int64_t displacement;
    struct tenon_type *type;
} mca_io_view;

/* One read or write, between the start of a buffer's stream and a part of the view's. Grows at the end. */
typedef struct mca_io_access {
    bool writing;
    /* The module should leave the library, with tenon_call_suspend, around its system calls. */
    bool may_suspend;
    void *buffer;
    struct tenon_type *type;
    int64_t offset;
    int64_t bytes;
    /* The bytes moved, which starts at 0. It ends below `bytes` at the end of the file, or after an error. */
    int64_t done;
    /* For `step`; starts as NULL. */
    void *state;
} mca_io_access;

typedef struct mca_io_module {
    size_t size;

    /* Optional. It must answer alike on all ranks. */
    bool (*accepts)(const char *path);

    /* Collective. `comm` is the file's own and outlives it. A module stores *file, even after a failure, if
     * it wants `close` called. `info` may be NULL. */
    int (*open)(struct tenon_comm *comm, const char *path, int mode, const struct tenon_info *info,
                mca_io_file **file);
    /* Local, and frees `file`. No rank uses the file any more. One rank may be told to delete it too. */
    int (*close)(mca_io_file *file, bool and_remove);
    int (*remove)(const char *path);

    /* Collective. Follows opening and each change of view or hints. The view is valid until the next call. */
    int (*configure)(mca_io_file *file, const mca_io_view *view, const struct tenon_info *hints);
    /* Optional. Adds the hints that are in use. */
    void (*report_hints)(mca_io_file *file, struct tenon_info *hints);

    /* Local. A write changes no byte outside the view. */
    int (*transfer)(mca_io_file *file, mca_io_access *access);

    /* Optional. Whether collective calls should go through `step`, in place of one `transfer` on each rank.
     * It must answer alike on all ranks. */
    bool (*aggregates)(mca_io_file *file, bool writing);
    /* Carries a collective access on without waiting. Stores a request that it has started in *pending, and
     * is called again when that is complete, even after an error; the core frees it. Leaves NULL there at
     * the end. A file has one such access at a time. */
    int (*step)(mca_io_file *file, mca_io_access *access, struct tenon_request **pending);

    /* For atomic mode: keeps other processes' conflicting accesses out of this part of the view. */
    int (*lock)(mca_io_file *file, const mca_io_access *access);
    void (*unlock)(mca_io_file *file);

    /* Local; the core calls `resize` and `reserve` on one rank. */
    int (*get_size)(mca_io_file *file, int64_t *bytes);
    int (*resize)(mca_io_file *file, int64_t bytes);
    int (*reserve)(mca_io_file *file, int64_t bytes);
    /* Local. Returns once this process's writes are on the storage device. */
    int (*sync)(mca_io_file *file);

    /* Local and atomic: gives the shared file pointer, which starts at 0, and adds `amount` to it. */
    int (*advance_shared)(mca_io_file *file, int64_t amount, int64_t *before);
} mca_io_module;
