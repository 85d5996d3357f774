/* The shared file pointer. A rank moves it without the help of any other. */
#include "posix.h"

#include "base/memory.h"
#include "base/random.h"
#include "core/coll/coll.h"
#include "core/runtime/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool reaches_all(const tenon_comm *comm)
{
    for (int rank = 1; rank < comm->size; rank++) {
        if (!tenon_shared_reaches(tenon_group_peer(comm->group, rank)))
            return false;
    }
    return true;
}

static char *hidden_name(const char *path, uint64_t key)
{
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    return tenon_string_format("%.*s.tenon-pointer-%016" PRIx64, folder_length, path, key);
}

int posix_pointer_open(mca_io_file *file)
{
    tenon_comm *comm = file->comm;
    if (comm->size == 1) {
        file->pointer = &file->pointer_of_one_rank;
        return TENON_SUCCESS;
    }

    /* An offset in rank 0's shared memory, or else 0 and a key for the hidden file's name. */
    uint64_t place[2] = {0};
    if (comm->rank == 0) {
        file->pointer = reaches_all(comm) ? tenon_shared_alloc(sizeof *file->pointer) : NULL;
        if (file->pointer)
            tenon_shared_locate((void *)file->pointer, sizeof *file->pointer, &place[0]);
        else
            tenon_random(&place[1], sizeof place[1]);
    }
    int error =
        tenon_bcast(place, 2, tenon_type_predefined(TENON_UINT64_T), 0, comm, MCA_COLL_BLOCKING, NULL);
    if (!place[0])
        file->pointer_path = hidden_name(file->full_path, place[1]);
    else if (comm->rank != 0)
        file->pointer = tenon_shared_map(tenon_group_peer(comm->group, 0), place[0]);
    return error;
}

void posix_pointer_close(mca_io_file *file)
{
    if (file->pointer_descriptor >= 0) {
        close(file->pointer_descriptor);
        unlink(file->pointer_path);
    }
    if (file->pointer && file->comm->size > 1 && file->comm->rank == 0)
        tenon_shared_free((void *)file->pointer);
    tenon_free(file->pointer_path);
}

/* An empty or missing file holds 0. */
static bool add_in_file(int descriptor, int64_t amount, int64_t *before)
{
    if (pread(descriptor, before, sizeof *before, 0) < 0)
        return false;
    int64_t after = (int64_t)((uint64_t)*before + (uint64_t)amount);
    return amount == 0 || pwrite(descriptor, &after, sizeof after, 0) == sizeof after;
}

int posix_pointer_advance(mca_io_file *file, int64_t amount, int64_t *before)
{
    if (file->pointer) {
        *before = atomic_fetch_add_explicit(file->pointer, amount, memory_order_acq_rel);
        return TENON_SUCCESS;
    }

    /* Only moving the pointer makes the file, so other programs can read in folders that they cannot write.
     */
    *before = 0;
    if (file->pointer_descriptor < 0)
        file->pointer_descriptor =
            open(file->pointer_path, O_RDWR | O_CLOEXEC | (amount ? O_CREAT : 0), 0600);
    if (file->pointer_descriptor < 0 && amount == 0 && errno == ENOENT)
        return TENON_SUCCESS;
    if (file->pointer_descriptor < 0 || posix_lock_range(file->pointer_descriptor, F_WRLCK, 0, 0) != 0)
        return posix_error("keep the shared file pointer in", file->pointer_path);
    int error = add_in_file(file->pointer_descriptor, amount, before)
                    ? TENON_SUCCESS
                    : posix_error("keep the shared file pointer in", file->pointer_path);
    posix_lock_range(file->pointer_descriptor, F_UNLCK, 0, 0);
    return error;
}
