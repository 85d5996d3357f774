/* The contracts of framework/io/io.h, checked through MPI calls on a file in the current folder. */
#include "tools/tenon_check/contract.h"

#include <stdlib.h>

enum { RANKS = 3, COUNT = 20000 };

static MPI_File file;
static int numbers[RANKS * COUNT];

static void open_file(void)
{
    const char *path = getenv("TENON_CHECK_FILE");
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path ? path : "checked",
                  MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
}

static bool close_file(void)
{
    MPI_File_close(&file);
    return plugin_is_chosen();
}

static void make_writes_visible(void)
{
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

/* Reads the whole file, which must hold this many ints. */
static void read_back(int expected)
{
    make_writes_visible();
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_Status status;
    MPI_File_read_at_all(file, 0, numbers, RANKS * COUNT, MPI_INT, &status);
    int count;
    MPI_Get_count(&status, MPI_INT, &count);
    REQUIRE(count == expected, "reading a file of %d numbers gave %d", expected, count);
}

static bool check_interleaved(bool is_collective)
{
    open_file();
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, RANKS * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i * RANKS + rank;
    (is_collective ? MPI_File_write_all : MPI_File_write)(file, numbers, COUNT, MPI_INT, MPI_STATUS_IGNORE);

    read_back(RANKS * COUNT);
    for (int i = 0; i < RANKS * COUNT; i++)
        REQUIRE(numbers[i] == i, "number %d of the file is %d", i, numbers[i]);
    return close_file();
}

static bool check_views(void)
{
    return check_interleaved(false);
}

static bool check_collective(void)
{
    return check_interleaved(true);
}

static bool check_size(void)
{
    open_file();
    MPI_File_preallocate(file, 1000 * sizeof(int));
    MPI_File_set_size(file, 10 * sizeof(int));
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    REQUIRE(bytes == 10 * sizeof(int), "a file cut to 10 numbers has %lld bytes", (long long)bytes);
    read_back(10);
    return close_file();
}

static bool check_shared_pointer(void)
{
    enum { WRITES = 100 };
    open_file();
    for (int i = 0; i < WRITES; i++)
        MPI_File_write_shared(file, &(int){i * RANKS + rank}, 1, MPI_INT, MPI_STATUS_IGNORE);
    read_back(RANKS * WRITES);
    bool is_seen[RANKS * WRITES] = {false};
    for (int i = 0; i < RANKS * WRITES; i++) {
        REQUIRE(numbers[i] >= 0 && numbers[i] < RANKS * WRITES && !is_seen[numbers[i]], "a write was lost");
        is_seen[numbers[i]] = true;
    }
    return close_file();
}

static const contract contracts[] = {
    {"views", RANKS, check_views, "a write changes no byte outside its view"},
    {"collective", RANKS, check_collective, "a collective write and read give the same as independent ones"},
    {"size", RANKS, check_size, "a file can be resized, and a read past its end counts only what was read"},
    {"shared", RANKS, check_shared_pointer, "the shared pointer advances atomically"},
    {0},
};

const suite io_suite = {"io", false, contracts};
