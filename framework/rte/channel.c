#include "framework/rte/channel.h"

#include "base/memory.h"
#include "base/message.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

mca_channel *mca_channel_inherited(void)
{
    static mca_channel inherited = {.descriptor = -1};
    if (inherited.descriptor >= 0)
        return &inherited;

    const char *text = getenv("PMI_FD");
    int descriptor = text && *text ? (int)strtol(text, NULL, 10) : -1;
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISSOCK(facts.st_mode))
        return NULL;
    const char *inode = getenv(MCA_CHANNEL_INODE_VARIABLE);
    inherited.is_tenon = inode && strtoull(inode, NULL, 10) == facts.st_ino;
    inherited.descriptor = descriptor;

    /* A program that this rank runs must not speak in its name. */
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return &inherited;
}

static bool can_retry(const mca_channel *channel, short event)
{
    if (errno == EAGAIN)
        poll(&(struct pollfd){.fd = channel->descriptor, .events = event}, 1, -1);
    return errno == EAGAIN || errno == EINTR;
}

static bool send_line(const mca_channel *channel, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t sent = send(channel->descriptor, text, left, MSG_NOSIGNAL);
        if (sent < 0 && !can_retry(channel, POLLOUT))
            return false;
        text += tenon_max(sent, 0);
        left -= tenon_max(sent, 0);
    }
    return true;
}

TENON_PRINTF(2, 0) static void send_request(mca_channel *channel, const char *format, va_list arguments)
{
    char *line = tenon_string_vformat(format, arguments);
    tenon_string_append(&line, "\n");
    if (!send_line(channel, line))
        tenon_fatal("the connection to the launcher is lost: %s", strerror(errno));
    tenon_free(line);
}

/* Takes nothing beyond the newline from the socket, so that a waiting line always makes it readable. */
static char *receive_line(const mca_channel *channel)
{
    char *line = NULL;
    for (size_t length = 0; length < MCA_CHANNEL_LINE_LIMIT;) {
        char piece[2048];
        ssize_t bytes = recv(channel->descriptor, piece, sizeof piece, MSG_PEEK);
        if (bytes < 0 && can_retry(channel, POLLIN))
            continue;
        if (bytes <= 0)
            tenon_fatal("the connection to the launcher is lost");
        const char *newline = memchr(piece, '\n', bytes);
        bytes = recv(channel->descriptor, piece, newline ? newline + 1 - piece : bytes, 0);
        tenon_string_append(&line, "%.*s", (int)tenon_max(bytes - (newline != NULL), 0), piece);
        if (newline)
            return line;
        length += bytes;
    }
    tenon_fatal("the launcher sent a line of more than %d bytes", MCA_CHANNEL_LINE_LIMIT);
}

/* Returns NULL if the line was the reply to a barrier. */
static char *receive_answer(mca_channel *channel)
{
    static const char barrier_reply[] = "cmd=barrier_out";
    char *line = receive_line(channel);
    if (strncmp(line, barrier_reply, strlen(barrier_reply)) != 0)
        return line;
    channel->barrier_passed = true;
    tenon_free(line);
    return NULL;
}

void mca_channel_send(mca_channel *channel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_request(channel, format, arguments);
    va_end(arguments);
}

char *mca_channel_ask(mca_channel *channel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    send_request(channel, format, arguments);
    va_end(arguments);
    char *answer = NULL;
    while (!answer)
        answer = receive_answer(channel);
    return answer;
}

bool mca_channel_check_barrier(mca_channel *channel, bool wait)
{
    struct pollfd readable = {.fd = channel->descriptor, .events = POLLIN};
    while (!channel->barrier_passed && (wait || poll(&readable, 1, 0) > 0))
        tenon_free(receive_answer(channel));
    return channel->barrier_passed;
}

static void write_digits(char *digits, const unsigned char *value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        *digits++ = "0123456789abcdef"[value[i] >> 4];
        *digits++ = "0123456789abcdef"[value[i] & 15];
    }
    *digits = '\0';
}

/* Hydra drops the output that it has not read when an abort reaches it. */
static void show_before_abort(const char *text)
{
    enum { LONGEST_WAIT_MS = 1000 };
    fprintf(stderr, "%s\n", text);
    struct stat file;
    int unread = fstat(STDERR_FILENO, &file) == 0 && S_ISFIFO(file.st_mode);
    for (int waited = 0; unread > 0 && waited < LONGEST_WAIT_MS; waited++) {
        if (poll(NULL, 0, 1) < 0 || ioctl(STDERR_FILENO, FIONREAD, &unread) != 0)
            return;
    }
}

void mca_channel_abort(int status, const char *text)
{
    /* On the stack, because the failure may be a lack of memory. */
    enum { TEXT_LIMIT = 8192, ROOM_FOR_THE_REST = 64 };
    char line[2 * TEXT_LIMIT + ROOM_FOR_THE_REST];
    const mca_channel *channel = mca_channel_inherited();
    int used =
        snprintf(line, sizeof line, "cmd=abort exitcode=%d%s", status, channel->is_tenon ? " text=" : "");
    if (channel->is_tenon)
        write_digits(line + used, (const unsigned char *)text, strnlen(text, TEXT_LIMIT));
    else
        show_before_abort(text);
    memcpy(line + strlen(line), "\n", sizeof "\n");
    if (!send_line(channel, line) && channel->is_tenon)
        fprintf(stderr, "%s\n", text);
}

char *mca_channel_find_pmix(mca_channel *channel)
{
    char *answer = mca_channel_ask(channel, "cmd=tenon_pmix");
    char *digits = mca_channel_field(answer, "text");
    char *text = digits ? mca_channel_decode(digits, NULL) : NULL;
    bool failed = !text || mca_channel_number(answer, "rc", 0) != 0;
    tenon_free(digits);
    tenon_free(answer);
    if (failed)
        return text ? text : tenon_string_copy("mpiexec gave a damaged answer");

    for (char *rest = text; rest;) {
        char *value = strsep(&rest, "\n");
        const char *name = strsep(&value, "=");
        setenv(name, value ? value : "", 1);
    }
    tenon_free(text);
    return NULL;
}

char *mca_channel_field(const char *line, const char *name)
{
    size_t name_length = strlen(name);
    while (*(line += strspn(line, " "))) {
        size_t length = strcspn(line, " ");
        if (strncmp(line, name, name_length) == 0 && line[name_length] == '=')
            return tenon_string_format("%.*s", (int)(length - name_length - 1), line + name_length + 1);
        line += length;
    }
    return NULL;
}

int mca_channel_number(const char *line, const char *name, int otherwise)
{
    char *value = mca_channel_field(line, name);
    int number = value ? (int)strtol(value, NULL, 10) : otherwise;
    tenon_free(value);
    return number;
}

char *mca_channel_encode(const void *value, size_t bytes)
{
    char *digits = tenon_alloc(2 * bytes + 1);
    write_digits(digits, value, bytes);
    return digits;
}

static int digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

char *mca_channel_decode(const char *digits, size_t *bytes)
{
    size_t count = strlen(digits) / 2;
    if (strspn(digits, "0123456789abcdef") != 2 * count || digits[2 * count])
        return NULL;
    char *value = tenon_alloc_zeroed(count + 1, 1);
    for (size_t i = 0; i < count; i++)
        value[i] = (char)(digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1]));
    if (bytes)
        *bytes = count;
    return value;
}
