/* Writes the job's file, and prints its summary and heat map. */
#include "components/pml/monitor/monitor.h"

#include "base/memory.h"
#include "base/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A larger job shares each cell of the map among several ranks. */
enum { MAP_SIDE = 32 };

struct job_report {
    const char *path;
    FILE *file;
    int error;
    int job_size;
    int rank_count;
    int ranks_per_cell;
    traffic total[KINDS];
    uint64_t sizes[SIZE_CLASSES];
    struct {
        int64_t from;
        int64_t to;
        uint64_t bytes;
    } busiest;
    int64_t longest_waiter;
    int64_t longest_wait_ns;
    double waiting_share_sum;
    uint64_t cells[MAP_SIDE][MAP_SIDE];
};

static uint64_t least_size(int size_class)
{
    return size_class ? UINT64_C(1) << (size_class - 1) : 0;
}

job_report *report_begin(const char *path, int job_size)
{
    job_report *begun = tenon_alloc_zeroed(1, sizeof *begun);
    begun->path = path;
    begun->job_size = job_size;
    begun->ranks_per_cell = (job_size + MAP_SIDE - 1) / MAP_SIDE;
    begun->file = fopen(path, "we");
    if (begun->file)
        fprintf(begun->file, "{\"job_size\": %d, \"ranks\": [", job_size);
    else
        begun->error = errno;
    return begun;
}

/* Only integers are written, so neither escaping nor the program's locale comes into it. */
static void write_record(const job_report *report, const rank_record *record)
{
    FILE *file = report->file;
    fprintf(file, "%s\n {\"rank\": %" PRId64 ", \"elapsed_ns\": %" PRId64 ", \"waiting_ns\": %" PRId64,
            report->rank_count ? "," : "", record->rank, record->elapsed_ns, record->waiting_ns);

    fputs(",\n  \"sizes\": {", file);
    for (int i = 0, written = 0; i < SIZE_CLASSES; i++)
        if (record->sizes[i])
            fprintf(file, "%s\"%" PRIu64 "\": %" PRIu64, written++ ? ", " : "", least_size(i),
                    record->sizes[i]);

    fputs("},\n  \"sent\": [", file);
    for (int64_t i = 0; i < record->pair_count; i++) {
        const pair_record *pair = &record->pairs[i];
        fprintf(file,
                "%s\n   {\"to\": %" PRId64 ", \"messages\": %" PRIu64 ", \"bytes\": %" PRIu64
                ", \"library_messages\": %" PRIu64 ", \"library_bytes\": %" PRIu64 "}",
                i ? "," : "", pair->to < report->job_size ? pair->to : -1, pair->sent[USER].messages,
                pair->sent[USER].bytes, pair->sent[LIBRARY].messages, pair->sent[LIBRARY].bytes);
    }
    fputs("]}", file);
}

static void add_pair(job_report *report, int64_t from, const pair_record *pair)
{
    uint64_t bytes = 0;
    for (int kind = 0; kind < KINDS; kind++) {
        report->total[kind].messages += pair->sent[kind].messages;
        report->total[kind].bytes += pair->sent[kind].bytes;
        bytes += pair->sent[kind].bytes;
    }
    if (pair->to == report->job_size)
        return;
    report->cells[from / report->ranks_per_cell][pair->to / report->ranks_per_cell] += bytes;
    if (bytes > report->busiest.bytes) {
        report->busiest.from = from;
        report->busiest.to = pair->to;
        report->busiest.bytes = bytes;
    }
}

void report_add(job_report *report, const rank_record *record)
{
    if (report->file)
        write_record(report, record);
    for (int64_t i = 0; i < record->pair_count; i++)
        add_pair(report, record->rank, &record->pairs[i]);
    for (int i = 0; i < SIZE_CLASSES; i++)
        report->sizes[i] += record->sizes[i];
    if (report->rank_count == 0 || record->waiting_ns > report->longest_wait_ns) {
        report->longest_waiter = record->rank;
        report->longest_wait_ns = record->waiting_ns;
    }
    report->waiting_share_sum += (double)record->waiting_ns / (double)tenon_max(record->elapsed_ns, 1);
    report->rank_count++;
}

static void append_bytes(char **text, uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = bytes ? (63 - __builtin_clzll(bytes)) / 10 : 0;
    tenon_string_append(text, "%.4g %s", (double)bytes / (double)(UINT64_C(1) << 10 * unit), units[unit]);
}

static void append_totals(char **text, const job_report *report)
{
    static const char *const senders[KINDS] = {"point to point", "collectives and others"};
    for (int kind = 0; kind < KINDS; kind++) {
        tenon_string_append(text, "\n  %s: %" PRIu64 " messages, ", senders[kind],
                            report->total[kind].messages);
        append_bytes(text, report->total[kind].bytes);
    }
    tenon_string_append(text, "\n  waiting: %.0f%% of the time on average; rank %" PRId64 " most, %.3f s",
                        100 * report->waiting_share_sum / report->rank_count, report->longest_waiter,
                        (double)report->longest_wait_ns / 1e9);
}

static void append_extremes(char **text, const job_report *report)
{
    int commonest = 0;
    for (int i = 1; i < SIZE_CLASSES; i++)
        if (report->sizes[i] > report->sizes[commonest])
            commonest = i;
    tenon_string_append(text, "\n  commonest size: %" PRIu64 " to %" PRIu64 " bytes, %" PRIu64 " messages",
                        least_size(commonest), (UINT64_C(1) << commonest) - 1, report->sizes[commonest]);
    tenon_string_append(text, "\n  busiest pair: rank %" PRId64 " to rank %" PRId64 ", ",
                        report->busiest.from, report->busiest.to);
    append_bytes(text, report->busiest.bytes);
}

static void append_map(char **text, const job_report *report)
{
    static const char shades[] = ".:-=+*#%@";
    int side = (report->job_size + report->ranks_per_cell - 1) / report->ranks_per_cell;
    uint64_t hottest = 0;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            hottest = tenon_max((int64_t)hottest, (int64_t)report->cells[row][column]);

    tenon_string_append(text, "\n  bytes from each sender (row) to each receiver (column), %s up to ",
                        shades);
    append_bytes(text, hottest);
    for (int row = 0; row < side; row++) {
        tenon_string_append(text, "\n  %6d |", row * report->ranks_per_cell);
        for (int column = 0; column < side; column++) {
            double heat = (double)report->cells[row][column] / (double)hottest;
            char shade = heat > 0 ? shades[(int)(heat * (double)(strlen(shades) - 1))] : ' ';
            tenon_string_append(text, "%c%c", shade, shade);
        }
        tenon_string_append(text, "|");
    }
}

static void print_summary(const job_report *report)
{
    char *text = tenon_string_format("monitor: %d of %d ranks", report->rank_count, report->job_size);
    if (!report->error)
        tenon_string_append(&text, ", recorded in %s", report->path);
    append_totals(&text, report);
    if (report->busiest.bytes > 0) {
        append_extremes(&text, report);
        append_map(&text, report);
    }
    tenon_message("%s", text);
    tenon_free(text);
}

void report_end(job_report *report, bool with_summary)
{
    if (report->file) {
        fputs("\n]}\n", report->file);
        bool has_failed = ferror(report->file);
        if (fclose(report->file) != 0 || has_failed)
            report->error = errno;
    }
    if (report->error)
        tenon_message("monitor: cannot write %s (pml_monitor_output): %s", report->path,
                      strerror(report->error));
    if (with_summary)
        print_summary(report);
    tenon_free(report);
}
