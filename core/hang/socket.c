/* Questions and answers between the processes of one host. */
#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "core/hang/private.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static socklen_t name_socket(struct sockaddr_un *name, uint64_t job, int rank)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    /* With no name, the kernel makes one up. */
    if (rank < 0)
        return sizeof name->sun_family;
    int length =
        snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "tenon-%016" PRIx64 "-%d", job, rank);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int tenon_hang_socket(uint64_t job, int rank)
{
    struct sockaddr_un name;
    socklen_t length = name_socket(&name, job, rank);
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0)
        return -1;
    if (setsockopt(descriptor, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(descriptor, (struct sockaddr *)&name, length) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

int tenon_hang_ask(int descriptor, uint64_t job, int rank, bool wants_details)
{
    struct sockaddr_un name;
    socklen_t length = name_socket(&name, job, rank);
    hang_question question = {wants_details};
    return sendto(descriptor, &question, sizeof question, 0, (struct sockaddr *)&name, length) < 0 ? errno
                                                                                                   : 0;
}

bool tenon_hang_is_listening(uint64_t job, int rank)
{
    struct sockaddr_un name;
    socklen_t length = name_socket(&name, job, rank);
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return true;
    bool refused = connect(descriptor, (struct sockaddr *)&name, length) != 0 && errno == ECONNREFUSED;
    close(descriptor);
    return !refused;
}

static bool is_well_formed(const hang_snapshot *snapshot)
{
    const char *texts[] = {snapshot->doing, snapshot->doing_relatively, snapshot->near_miss, snapshot->site};
    for (size_t i = 0; i < tenon_array_length(texts); i++) {
        if (!memchr(texts[i], 0, HANG_TEXT_BYTES))
            return false;
    }
    return (unsigned)snapshot->awaited_count <= HANG_AWAITED_LIMIT;
}

bool tenon_hang_receive(int descriptor, hang_packet *packet)
{
    for (;;) {
        /* There is room for the credentials alone, so the kernel drops any descriptors. */
        union {
            struct cmsghdr header;
            char bytes[CMSG_SPACE(sizeof(struct ucred))];
        } room = {0};
        struct iovec data = {&packet->snapshot, sizeof packet->snapshot};
        struct msghdr message = {&packet->sender, sizeof packet->sender, &data, 1, &room, sizeof room, 0};
        ssize_t bytes = recvmsg(descriptor, &message, 0);
        if (bytes < 0)
            return false;
        struct ucred sender;
        memcpy(&sender, CMSG_DATA(&room.header), sizeof sender);
        if (room.header.cmsg_type != SCM_CREDENTIALS || sender.uid != getuid())
            continue;
        packet->sender_length = message.msg_namelen;
        packet->is_question = bytes == sizeof packet->question;
        if (packet->is_question || (bytes == sizeof packet->snapshot && is_well_formed(&packet->snapshot)))
            return true;
    }
}

void tenon_hang_answer(int descriptor, const hang_packet *question, const hang_snapshot *snapshot)
{
    sendto(descriptor, snapshot, sizeof *snapshot, 0, (const struct sockaddr *)&question->sender,
           question->sender_length);
}

/* One socket for each rank in a batch, since a socket's queue may hold as few as ten answers. */
enum { BATCH = 256, ANSWER_MS = 1000 };

static void inquire_batch(uint64_t job, hang_snapshot *snapshots, int first, int count)
{
    struct pollfd sockets[BATCH];
    int open = 0;
    for (int i = 0; i < count; i++) {
        snapshots[first + i].rank = first + i;
        sockets[i] = (struct pollfd){.fd = tenon_hang_socket(job, -1), .events = POLLIN};
        open += sockets[i].fd >= 0;
        if (sockets[i].fd >= 0 && tenon_hang_ask(sockets[i].fd, job, first + i, true) == ECONNREFUSED) {
            snapshots[first + i].state = HANG_GONE;
            close(sockets[i].fd);
            sockets[i].fd = -1;
            open--;
        }
    }
    int64_t deadline = tenon_nanoseconds() / 1000000 + ANSWER_MS;
    while (open > 0) {
        int64_t left = deadline - tenon_nanoseconds() / 1000000;
        bool is_late = left <= 0 || poll(sockets, count, (int)left) == 0;
        for (int i = 0; i < count; i++) {
            hang_packet packet;
            bool answered = sockets[i].fd >= 0 && tenon_hang_receive(sockets[i].fd, &packet) &&
                            !packet.is_question && packet.snapshot.rank == first + i;
            if (answered)
                snapshots[first + i] = packet.snapshot;
            if (answered || (is_late && sockets[i].fd >= 0)) {
                close(sockets[i].fd);
                sockets[i].fd = -1;
                open--;
            }
        }
    }
}

char *tenon_hang_inquire(const char *job_name, int size)
{
    hang_snapshot *snapshots = tenon_alloc_zeroed(size, sizeof *snapshots);
    for (int first = 0; first < size; first += BATCH)
        inquire_batch(tenon_hash_text(job_name), snapshots, first, (int)tenon_min(BATCH, size - first));
    char *report = tenon_hang_compose(snapshots, size);
    tenon_free(snapshots);
    return report;
}
