// run: -n 1
// run: -n 3
// run: -n 2 --mca btl self,ofi --mca btl_ofi_if_include lo
#include "check.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { FRESH = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE };

static const char PATH[] = "données: 1";
static int rank, size;

static int try_open(const char *path, int mode, MPI_File *file)
{
    return MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, file);
}

static MPI_File open_file(int mode)
{
    MPI_File file;
    CHECK_CLASS(try_open(PATH, mode, &file), MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

/* The ranks take turns, one int each. */
static void interleave(MPI_File file)
{
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_INT, 0, size * (MPI_Aint)sizeof(int), &type);
    MPI_Type_commit(&type);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, type, "native", MPI_INFO_NULL);
    MPI_Type_free(&type);
}

static void failures_to_open_reach_every_rank(void)
{
    MPI_File file = open_file(FRESH), other;
    CHECK_CLASS(try_open(PATH, FRESH, &other), MPI_ERR_FILE_EXISTS);
    CHECK_CLASS(try_open(rank == size - 1 ? "missing" : PATH, MPI_MODE_RDONLY, &other), MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(try_open(".", MPI_MODE_RDONLY, &other), MPI_ERR_BAD_FILE);
    CHECK_CLASS(try_open("", MPI_MODE_RDONLY, &other), MPI_ERR_BAD_FILE);
    CHECK_CLASS(try_open(PATH, MPI_MODE_RDONLY | MPI_MODE_CREATE, &other), MPI_ERR_AMODE);
    CHECK_CLASS(try_open(PATH, MPI_MODE_RDONLY | MPI_MODE_RDWR, &other), MPI_ERR_AMODE);
    if (size > 1)
        CHECK_CLASS(try_open(PATH, rank ? MPI_MODE_RDONLY : MPI_MODE_RDWR, &other), MPI_ERR_NOT_SAME);

    /* The superuser is refused nothing, so it steps down for a moment. */
    bool privileged = geteuid() == 0;
    CHECK(chmod(PATH, 0400) == 0 && (!privileged || seteuid(65534) == 0));
    CHECK_CLASS(MPI_File_open(MPI_COMM_SELF, PATH, MPI_MODE_WRONLY, MPI_INFO_NULL, &other), MPI_ERR_ACCESS);
    CHECK(!privileged || seteuid(0) == 0);

    MPI_File_close(&file);
    CHECK_EQUAL(file, MPI_FILE_NULL);
    CHECK_CLASS(MPI_File_delete(PATH, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
}

static void a_full_disk_fails_on_every_rank(void)
{
    MPI_File file;
    MPI_Status status;
    MPI_Request request;
    int data[100] = {0}, count = rank == size - 1 ? 100 : 0;
    CHECK_CLASS(try_open("/dev/full", MPI_MODE_WRONLY, &file), MPI_SUCCESS);
    CHECK_CLASS(MPI_File_write(file, data, 100, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_EQUAL(count_of(&status, MPI_INT), 0);
    for (int strided = 0; strided < 2; strided++) {
        CHECK_CLASS(MPI_File_write_at_all(file, 0, data, count, MPI_INT, &status), MPI_ERR_NO_SPACE);
        CHECK_EQUAL(count_of(&status, MPI_INT), 0);
        CHECK_CLASS(MPI_File_iwrite_at_all(file, 0, data, count, MPI_INT, &request), MPI_SUCCESS);
        CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
        interleave(file);
    }
    CHECK_CLASS(MPI_File_iwrite(file, data, 1, MPI_INT, &request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
    MPI_File_close(&file);
}

static void a_short_write_is_an_error_and_counts_what_was_written(void)
{
    static char data[5000];
    MPI_File file = open_file(FRESH);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_Status status;
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){3000, limit.rlim_max});
    int error = MPI_File_write_at(file, 0, data, sizeof data, MPI_BYTE, &status);
    setrlimit(RLIMIT_FSIZE, &limit);
    CHECK_CLASS(error, MPI_ERR_QUOTA);
    CHECK_EQUAL(count_of(&status, MPI_BYTE), 3000);
    MPI_File_close(&file);
}

static void misuse_is_refused(void)
{
    int data = 0;
    MPI_File file = open_file(FRESH), reader, writer;
    try_open(PATH, MPI_MODE_RDONLY, &reader);
    try_open(PATH, MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, &writer);
    CHECK_CLASS(MPI_File_write(reader, &data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_set_size(reader, 1), MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_read_shared(writer, &data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
    CHECK_CLASS(MPI_File_write_at(writer, 0, &data, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(MPI_File_read_at_all(reader, rank ? 0 : -1, &data, 1, MPI_INT, MPI_STATUS_IGNORE),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_read_at(reader, INT64_MAX, &data, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_seek(reader, -1, MPI_SEEK_SET), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_read_all_end(reader, &data, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_set_view(reader, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_set_view(reader, 0, MPI_INT, MPI_INT, "martian", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_DATAREP);

    MPI_Datatype backwards, overlapping;
    MPI_Type_create_indexed_block(2, 1, (int[]){3, 0}, MPI_INT, &backwards);
    MPI_Type_create_indexed_block(2, 1, (int[]){3, 3}, MPI_INT, &overlapping);
    MPI_Type_commit(&backwards);
    MPI_Type_commit(&overlapping);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_set_view(reader, 0, MPI_INT, backwards, "native", MPI_INFO_NULL), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_set_view(file, 0, MPI_INT, overlapping, "native", MPI_INFO_NULL), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_set_view(reader, 0, MPI_INT, overlapping, "native", MPI_INFO_NULL), MPI_SUCCESS);
    int twice[2];
    MPI_File_write_at_all(file, 3 * sizeof(int), &(int){42}, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_all(reader, twice, 2, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(twice[0] == 42 && twice[1] == 42);
    MPI_Type_free(&backwards);
    MPI_Type_free(&overlapping);
    MPI_File_close(&reader);
    MPI_File_close(&writer);
    MPI_File_close(&file);
}

static void the_shared_pointer_gives_each_place_once(void)
{
    enum { EACH = 200 };
    MPI_File file = open_file(FRESH);
    MPI_File_set_view(file, 8, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int i = 0; i < EACH; i++)
        MPI_File_write_shared(file, &(int){rank * EACH + i}, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_ordered(file, (int[]){-rank, -rank}, rank % 2 + 1, MPI_INT, MPI_STATUS_IGNORE);

    int all[size * EACH], next[size], last[2];
    memset(next, 0, sizeof next);
    MPI_File_read_at(file, 0, all, size * EACH, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < size * EACH; i++)
        CHECK_EQUAL(all[i] % EACH, next[all[i] / EACH]++);

    MPI_Offset offset;
    MPI_File_seek_shared(file, -(size + size / 2), MPI_SEEK_END);
    MPI_File_get_position_shared(file, &offset);
    CHECK_EQUAL(offset, size * EACH);
    MPI_File_read_ordered_begin(file, last, rank % 2 + 1, MPI_INT);
    MPI_File_read_ordered_end(file, last, MPI_STATUS_IGNORE);
    CHECK(last[0] == -rank && last[rank % 2] == -rank);

    MPI_File appender = open_file(MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL);
    MPI_Datatype etype, filetype;
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_File_set_view(appender, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "internal", MPI_INFO_NULL);
    MPI_File_get_view(appender, &offset, &etype, &filetype, representation);
    CHECK_EQUAL(offset, 8 + sizeof(int) * (size * EACH + size + size / 2));
    CHECK_STRING(representation, "internal");
    MPI_File_close(&appender);
    MPI_File_close(&file);

    glob_t leftovers;
    CHECK_EQUAL(glob(".tenon*", 0, NULL, &leftovers), GLOB_NOMATCH);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 0 starts only once the others' calls have returned. */
static void nonblocking_collectives_are_local_and_queue_up(void)
{
    enum { EACH = 1000 };
    MPI_File file = open_file(FRESH);
    interleave(file);
    int data[3][EACH], all[3 * EACH * size];
    MPI_Request requests[2];
    for (int i = 0; i < 3 * EACH; i++)
        data[i / EACH][i % EACH] = i * size + rank;
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_iwrite_all(file, data[0], EACH, MPI_INT, &requests[0]);
    MPI_File_iwrite_all(file, data[1], EACH, MPI_INT, &requests[1]);
    if (rank != 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_write_all(file, data[2], EACH, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    MPI_File_sync(file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_all(file, all, 3 * EACH * size, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3 * EACH * size; i++)
        CHECK_EQUAL(all[i], i);
    MPI_File_close(&file);
}

static void atomic_accesses_never_mix(void)
{
    enum { PIECES = 50 };
    MPI_File file = open_file(FRESH);
    MPI_Datatype spread;
    MPI_Type_create_resized(MPI_INT, 0, 5000, &spread);
    MPI_Type_commit(&spread);
    MPI_File_set_view(file, 0, MPI_INT, spread, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    for (int round = 0; round < 200; round++) {
        int data[PIECES];
        for (int i = 0; i < PIECES; i++)
            data[i] = round * size + rank;
        MPI_File_write_at(file, 0, data, PIECES, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, data, PIECES, MPI_INT, MPI_STATUS_IGNORE);
        CHECK(memcmp(data, data + 1, sizeof data - sizeof *data) == 0);
    }
    MPI_Type_free(&spread);
    MPI_File_close(&file);
}

static void external32_scales_the_view(void)
{
    MPI_File file = open_file(FRESH);
    MPI_Datatype mine;
    MPI_Type_create_subarray(1, &size, (int[]){1}, &rank, MPI_ORDER_C, MPI_LONG, &mine);
    MPI_Type_commit(&mine);
    MPI_File_set_view(file, 0, MPI_LONG, mine, "external32", MPI_INFO_NULL);
    MPI_Aint extent;
    MPI_File_get_type_extent(file, mine, &extent);
    CHECK_EQUAL(extent, 4 * size);

    long values[3] = {rank, -1 - rank}, read[3] = {9, 9, 9};
    MPI_Status status;
    MPI_File_write_all(file, values, 2, MPI_LONG, &status);
    CHECK_EQUAL(count_of(&status, MPI_LONG), 2);
    MPI_File_read_at_all(file, 0, read, 3, MPI_LONG, &status);
    CHECK(count_of(&status, MPI_LONG) == 2 && read[0] == rank && read[1] == -1 - rank && read[2] == 9);

    unsigned char raw[4];
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_read_at(file, 4 * (size + rank), raw, 4, MPI_BYTE, MPI_STATUS_IGNORE);
    CHECK(raw[0] == 0xff && raw[3] == 0xff - rank);
    MPI_Type_free(&mine);
    MPI_File_close(&file);
}

static int widen(void *user, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *factor)
{
    for (int i = 0; i < count; i++)
        ((int64_t *)stored)[i] = (int64_t)((int *)user)[position + i] * *(int *)factor;
    return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static int narrow(void *user, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *factor)
{
    for (int i = 0; i < count; i++)
        ((int *)user)[position + i] = (int)(((int64_t *)stored)[i] / *(int *)factor);
    return MPI_SUCCESS;
}

static int wide_extent(MPI_Datatype type, MPI_Aint *extent, void *factor)
{
    *extent = 8;
    return MPI_SUCCESS;
}

static void user_representations_convert_in_batches(void)
{
    enum { COUNT = 70000 };
    static int factor = 3, data[COUNT];
    MPI_Register_datarep("wide", narrow, widen, wide_extent, &factor);
    CHECK_CLASS(MPI_Register_datarep("wide", narrow, widen, wide_extent, &factor), MPI_ERR_DUP_DATAREP);
    MPI_File file = open_file(FRESH);
    MPI_File_set_view(file, 8LL * COUNT * rank, MPI_INT, MPI_INT, "wide", MPI_INFO_NULL);
    for (int i = 0; i < COUNT; i++)
        data[i] = i;
    MPI_File_write(file, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    memset(data, 0, sizeof data);
    MPI_File_read_at(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(data[i], i);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_File_write(file, data, 1, MPI_FLOAT, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);

    int64_t last;
    MPI_File_set_view(file, 0, MPI_INT64_T, MPI_INT64_T, "native", MPI_INFO_NULL);
    MPI_File_read_at(file, COUNT - 1, &last, 1, MPI_INT64_T, MPI_STATUS_IGNORE);
    CHECK_EQUAL(last, 3 * (COUNT - 1));
    MPI_File_close(&file);
}

static void sizes_and_hints_take_effect(void)
{
    MPI_Info info;
    MPI_File file;
    MPI_Info_create(&info);
    MPI_Info_set(info, "file_perm", "0600");
    MPI_Info_set(info, "cb_buffer_size", rank ? "65536" : "8192");
    MPI_Info_set(info, "cb_nodes", "many");
    MPI_File_open(MPI_COMM_WORLD, PATH, FRESH, info, &file);
    MPI_Info_free(&info);
    char value[32];
    int found;
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, "cb_buffer_size", &(int){sizeof value}, value, &found);
    CHECK_STRING(value, "8192");
    MPI_Info_free(&info);

    MPI_Offset bytes;
    struct stat facts;
    MPI_File_preallocate(file, 70000);
    MPI_File_preallocate(file, 10);
    MPI_File_get_size(file, &bytes);
    CHECK_EQUAL(bytes, 70000);
    CHECK(stat(PATH, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    MPI_File_close(&file);
}

static void deletion_on_close_survives_a_change_of_folder(void)
{
    MPI_File file = open_file(FRESH);
    int folder = open(".", O_RDONLY);
    CHECK(chdir("/") == 0);
    MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    CHECK(fchdir(folder) == 0 && access(PATH, F_OK) != 0);
    close(folder);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    failures_to_open_reach_every_rank();
    a_full_disk_fails_on_every_rank();
    a_short_write_is_an_error_and_counts_what_was_written();
    misuse_is_refused();
    the_shared_pointer_gives_each_place_once();
    nonblocking_collectives_are_local_and_queue_up();
    atomic_accesses_never_mix();
    external32_scales_the_view();
    user_representations_convert_in_batches();
    sizes_and_hints_take_effect();
    deletion_on_close_survives_a_change_of_folder();
    MPI_Finalize();
}
