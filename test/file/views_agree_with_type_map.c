/* Each rank writes through a random view, and the file must change in exactly those places. Ranks overlap
 * freely, since what they write depends only on the place. */
// run: -n 1 -- 50
// run: -n 2 -- 100
// run: -n 3 --mca io_posix_window_size 4K -- 50
// run: -n 4 --mca io_posix_aggregate_below 0 -- 20
#include "datatype/random_type.h"

#include <fcntl.h>

enum { FILE_BYTES = 20000, UNTOUCHED = 0xff };

typedef struct part {
    model *filetype;
    int displacement;
    int offset;
    int bytes;
    MPI_Aint *places; /* from the displacement, for the view's stream */
} part;

static int rank, size;

static unsigned char value_at(MPI_Aint position)
{
    return (unsigned char)(position % 251);
}

static MPI_Aint position_of(const part *p, int byte)
{
    return p->displacement + p->places[p->offset + byte];
}

/* A part of a view that lies within the file. */
static part random_part(void)
{
    part p = {random_model(random_in(1, 3), 300, true), random_in(0, 5000)};
    int tile = (int)model_size(p.filetype);
    int tiles = tile ? FILE_BYTES / (int)model_extent(p.filetype) + 1 : 0;
    p.places = model_places(p.filetype, tiles);
    int visible = tiles * tile;
    while (visible > 0 && p.displacement + p.places[visible - 1] >= FILE_BYTES)
        visible--;
    p.offset = random_in(0, visible / 4);
    p.bytes = random_in(0, 7) ? random_in(0, visible - p.offset) : 0;
    MPI_Type_commit(&p.filetype->type);
    return p;
}

static void free_part(part *p)
{
    model_free(p->filetype);
    free(p->places);
}

/* Returns the number of bytes moved. Each form of call has its turn. */
static int move(MPI_File file, bool writing, int form, int offset, void *buffer, int count, MPI_Datatype type)
{
    MPI_Status status;
    MPI_Request request;
    MPI_File_seek(file, offset, MPI_SEEK_SET);
    if (form == 0) {
        writing ? MPI_File_write_at(file, offset, buffer, count, type, &status)
                : MPI_File_read_at(file, offset, buffer, count, type, &status);
    } else if (form == 1) {
        writing ? MPI_File_write_all(file, buffer, count, type, &status)
                : MPI_File_read_all(file, buffer, count, type, &status);
    } else if (form == 2) {
        writing ? MPI_File_iwrite_at_all(file, offset, buffer, count, type, &request)
                : MPI_File_iread_at_all(file, offset, buffer, count, type, &request);
        MPI_Wait(&request, &status);
    } else if (writing) {
        MPI_File_write_all_begin(file, buffer, count, type);
        MPI_File_write_all_end(file, buffer, &status);
    } else {
        MPI_File_read_at_all_begin(file, offset, buffer, count, type);
        MPI_File_read_at_all_end(file, buffer, &status);
    }
    int bytes;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    return bytes;
}

static void check_file(int descriptor, const part *parts)
{
    static unsigned char expected[FILE_BYTES], actual[FILE_BYTES + 1];
    memset(expected, UNTOUCHED, sizeof expected);
    for (const part *p = parts; p < parts + size; p++) {
        for (int i = 0; i < p->bytes; i++)
            expected[position_of(p, i)] = value_at(position_of(p, i));
    }
    CHECK_EQUAL(pread(descriptor, actual, sizeof actual, 0), FILE_BYTES);
    CHECK(memcmp(actual, expected, FILE_BYTES) == 0);
}

static void check_round(MPI_File file, int descriptor, const part *parts)
{
    static unsigned char buffer[2 * FILE_BYTES];
    const part *mine = &parts[rank];
    int step = random_in(1, 2);
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_BYTE, 0, step, &type);
    MPI_Type_commit(&type);

    memset(buffer, UNTOUCHED, FILE_BYTES);
    if (rank == 0)
        CHECK_EQUAL(pwrite(descriptor, buffer, FILE_BYTES, 0), FILE_BYTES);
    MPI_File_set_view(file, mine->displacement, MPI_BYTE, mine->filetype->type, "native", MPI_INFO_NULL);
    for (int i = 0; i < mine->bytes; i++)
        buffer[i * step] = value_at(position_of(mine, i));
    CHECK_EQUAL(move(file, true, random_in(0, 3), mine->offset, buffer, mine->bytes, type), mine->bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        check_file(descriptor, parts);

    /* A read past the end of the file counts, and fills, only what is there. */
    int end = random_in(0, 1) ? FILE_BYTES : random_in(0, FILE_BYTES), there = 0;
    MPI_File_set_size(file, end);
    while (there < mine->bytes && position_of(mine, there) < end)
        there++;
    memset(buffer, UNTOUCHED, sizeof buffer);
    CHECK_EQUAL(move(file, false, random_in(0, 3), mine->offset, buffer, mine->bytes, type), there);
    for (int i = 0; i < mine->bytes * step; i++)
        CHECK_EQUAL(buffer[i],
                    i % step || i / step >= there ? UNTOUCHED : value_at(position_of(mine, i / step)));

    MPI_Offset offset;
    if (there > 0 && there < mine->bytes) {
        MPI_File_seek(file, 0, MPI_SEEK_END);
        MPI_File_get_position(file, &offset);
        CHECK_EQUAL(offset, mine->offset + there);
        MPI_File_get_byte_offset(file, offset, &offset);
        CHECK_EQUAL(offset, position_of(mine, there));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    int descriptor = open("data", O_RDWR);

    for (int seed = 0; seed < atoi(argv[1]); seed++) {
        random_state = (uint64_t)seed * 8 + size;
        part parts[size];
        for (int i = 0; i < size; i++)
            parts[i] = random_part();
        check_round(file, descriptor, parts);
        for (int i = 0; i < size; i++)
            free_part(&parts[i]);
    }
    close(descriptor);
    MPI_File_close(&file);
    MPI_Finalize();
}
