/* The component, and what it does to a file as a whole. */
#include "posix.h"

#include "base/memory.h"
#include "core/coll/coll.h"
#include "core/file/agree.h"
#include "mca/component.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_WINDOW = 4096, LARGEST_WINDOW = 8 << 20 };

/* Each rank reads for itself, holes and all, while its view covers at least one part in this many. */
enum { DENSE_VIEW = 4 };

static int64_t default_window_bytes;
static int64_t aggregate_below;
static const mca_parameter_spec parameters[] = {
    MCA_SIZE("window_size", &default_window_bytes, "512K", SMALLEST_WINDOW, LARGEST_WINDOW,
             "Bytes of the file that an aggregator handles at once, unless the hint cb_buffer_size says"),
    MCA_SIZE("aggregate_below", &aggregate_below, "16K", 0, INT64_MAX,
             "Collective calls aggregate when some rank's view has shorter pieces than this on average"),
    {0},
};

static int open_descriptor(mca_io_file *file, int mode)
{
    int flags = mode & TENON_MODE_RDONLY ? O_RDONLY : mode & TENON_MODE_WRONLY ? O_WRONLY : O_RDWR;
    if (mode & TENON_MODE_CREATE)
        flags |= O_CREAT | (mode & TENON_MODE_EXCL ? O_EXCL : 0);
    /* O_NONBLOCK changes nothing for a file or a disk, and stops a named pipe from hanging the call. */
    const char *call = tenon_call_suspend();
    file->descriptor =
        (int)TEMP_FAILURE_RETRY(open(file->path, flags | O_CLOEXEC | O_NONBLOCK, file->permissions));
    struct stat facts;
    bool opened = file->descriptor >= 0 && fstat(file->descriptor, &facts) == 0;
    if (opened && S_ISDIR(facts.st_mode)) {
        errno = EISDIR;
        opened = false;
    }
    int error = opened ? TENON_SUCCESS : posix_error("open", file->path);
    tenon_call_resume(call);
    return error;
}

/* A hint that is not a number in range is ignored, as the standard allows. */
static int64_t number_hint(const tenon_info *hints, const char *key, int base, int64_t least,
                           int64_t otherwise)
{
    const char *text = tenon_info_lookup(hints, key);
    if (!text)
        return otherwise;
    char *end;
    int64_t value = strtoll(text, &end, base);
    while (*end == ' ')
        end++;
    return end != text && !*end && value >= least ? value : otherwise;
}

static char *full_path_of(const char *path)
{
    char folder[PATH_MAX];
    bool is_relative = path[0] != '/' && getcwd(folder, sizeof folder);
    return is_relative ? tenon_string_format("%s/%s", folder, path) : tenon_string_copy(path);
}

static int open_file(tenon_comm *comm, const char *path, int mode, const tenon_info *info,
                     mca_io_file **opened)
{
    mca_io_file *file = tenon_alloc(sizeof *file);
    *file = (mca_io_file){
        .comm = comm,
        .path = tenon_string_copy(path),
        .full_path = full_path_of(path),
        .descriptor = -1,
        .permissions = (int)(number_hint(info, "file_perm", 8, 0, 0666) & 0777),
        .collective_buffering = true,
        .aggregators = comm->size,
        .window_bytes = default_window_bytes,
        .pointer_descriptor = -1,
    };
    *opened = file;
    int error = posix_pointer_open(file);

    /* Only one rank may insist on creating the file. */
    if (mode & TENON_MODE_CREATE && mode & TENON_MODE_EXCL) {
        error = tenon_file_agree(comm, !error && comm->rank == 0 ? open_descriptor(file, mode) : error);
        mode &= ~TENON_MODE_EXCL;
    }
    return error || file->descriptor >= 0 ? error : open_descriptor(file, mode);
}

static int remove_file(const char *path)
{
    return unlink(path) == 0 ? TENON_SUCCESS : posix_error("delete", path);
}

static int close_file(mca_io_file *file, bool and_remove)
{
    bool failed = file->descriptor >= 0 && close(file->descriptor) != 0 && errno != EINTR;
    int error = failed ? posix_error("close", file->path) : TENON_SUCCESS;
    if (and_remove && !error)
        error = remove_file(file->full_path);
    posix_pointer_close(file);
    tenon_free(file->full_path);
    tenon_free(file->window);
    tenon_free(file->path);
    tenon_free(file);
    return error;
}

static int configure(mca_io_file *file, const mca_io_view *view, const tenon_info *hints)
{
    const tenon_type *type = view->type;
    file->view = *view;
    bool short_pieces = posix_mean_run(type) < aggregate_below;
    bool sparse = type->extent / DENSE_VIEW > type->size && posix_mean_run(type) < POSIX_SHORT_HOLE;

    /* Ranks that give different hints still have to act alike, so each setting is the least of all. */
    enum { BUFFERING, ASCENDING, NO_SHORT_PIECES, NONE_SPARSE, AGGREGATORS, WINDOW, SETTINGS };
    int64_t least[SETTINGS] = {
        [BUFFERING] = tenon_info_lookup_bool(hints, "collective_buffering", file->collective_buffering),
        [ASCENDING] = tenon_type_ascends(type),
        [NO_SHORT_PIECES] = !short_pieces,
        [NONE_SPARSE] = !(short_pieces && sparse),
        [AGGREGATORS] = number_hint(hints, "cb_nodes", 10, 1, file->aggregators),
        [WINDOW] = number_hint(hints, "cb_buffer_size", 10, 1, file->window_bytes),
    };
    int error = tenon_allreduce(TENON_IN_PLACE, least, SETTINGS, tenon_type_predefined(TENON_INT64_T),
                                tenon_op_predefined(TENON_MIN), file->comm, MCA_COLL_BLOCKING, NULL);
    bool possible = least[BUFFERING] && least[ASCENDING] && file->comm->size > 1;
    file->collective_buffering = least[BUFFERING];
    file->aggregates_writes = possible && !least[NO_SHORT_PIECES];
    file->aggregates_reads = possible && !least[NONE_SPARSE];
    file->aggregators = tenon_min(least[AGGREGATORS], file->comm->size);

    int64_t window_bytes = tenon_round_up(tenon_min(least[WINDOW], LARGEST_WINDOW), SMALLEST_WINDOW);
    if (window_bytes != file->window_bytes) {
        tenon_free(file->window);
        file->window = NULL;
        file->window_bytes = window_bytes;
    }
    return error;
}

static void report_hints(mca_io_file *file, tenon_info *hints)
{
    char *permissions = tenon_string_format("%04o", file->permissions);
    tenon_info_put(hints, "file_perm", permissions);
    tenon_free(permissions);
    tenon_info_put(hints, "collective_buffering", file->collective_buffering ? "true" : "false");
    tenon_info_put_number(hints, "cb_buffer_size", file->window_bytes);
    tenon_info_put_number(hints, "cb_nodes", file->aggregators);
}

static bool aggregates(mca_io_file *file, bool writing)
{
    return writing ? file->aggregates_writes : file->aggregates_reads;
}

static int lock(mca_io_file *file, const mca_io_access *access)
{
    int64_t start = 0;
    int64_t length = 0;
    if (tenon_type_ascends(file->view.type)) {
        start = posix_locate(file, access->offset);
        length = posix_locate(file, access->offset + access->bytes - 1) + 1 - start;
    }
    if (posix_lock_range(file->descriptor, access->writing ? F_WRLCK : F_RDLCK, start, length) != 0)
        return posix_error("lock, for atomic mode,", file->path);
    return TENON_SUCCESS;
}

static void unlock(mca_io_file *file)
{
    posix_lock_range(file->descriptor, F_UNLCK, 0, 0);
}

int posix_get_size(mca_io_file *file, int64_t *bytes)
{
    /* Unlike fstat, this also measures a disk. No access depends on the descriptor's position. */
    *bytes = lseek(file->descriptor, 0, SEEK_END);
    return *bytes >= 0 ? TENON_SUCCESS : posix_error("find the size of", file->path);
}

static int resize(mca_io_file *file, int64_t bytes)
{
    const char *call = tenon_call_suspend();
    bool failed = TEMP_FAILURE_RETRY(ftruncate(file->descriptor, bytes)) != 0;
    int error = failed ? posix_error("resize", file->path) : TENON_SUCCESS;
    tenon_call_resume(call);
    return error;
}

static int reserve(mca_io_file *file, int64_t bytes)
{
    const char *call = tenon_call_suspend();
    do {
        errno = bytes > 0 ? posix_fallocate(file->descriptor, 0, bytes) : 0;
    } while (errno == EINTR);
    int error = errno ? posix_error("reserve space for", file->path) : TENON_SUCCESS;
    tenon_call_resume(call);
    return error;
}

static int sync_file(mca_io_file *file)
{
    const char *call = tenon_call_suspend();
    /* EINVAL comes from a device, such as /dev/null, that stores nothing. */
    bool failed = TEMP_FAILURE_RETRY(fsync(file->descriptor)) != 0 && errno != EINVAL;
    int error = failed ? posix_error("synchronise", file->path) : TENON_SUCCESS;
    tenon_call_resume(call);
    return error;
}

static const mca_io_module module = {
    .size = sizeof module,
    .open = open_file,
    .close = close_file,
    .remove = remove_file,
    .configure = configure,
    .report_hints = report_hints,
    .transfer = posix_transfer,
    .aggregates = aggregates,
    .step = posix_step,
    .lock = lock,
    .unlock = unlock,
    .get_size = posix_get_size,
    .resize = resize,
    .reserve = reserve,
    .sync = sync_file,
    .advance_shared = posix_pointer_advance,
};

MCA_COMPONENT(io, posix, .priority = 10, .summary = "Any POSIX file system, with two-phase collective access",
              .parameters = parameters, .table = &module);
