/* What the application has left behind at MPI_Finalize. */
#include "base/memory.h"
#include "base/message.h"
#include "core/hang/private.h"
#include "mca/parameter.h"

enum { SHOWN_ITEMS = 10 };

static bool show_leaks;
static const mca_parameter_spec parameters[] = {
    MCA_BOOL("mpi_show_handle_leaks", &show_leaks, "false",
             "Whether MPI_Finalize lists the requests, handles and unreceived messages that are left"),
    {0},
};
MCA_LIBRARY_PARAMETERS(parameters);

typedef struct listing {
    char *text;
    int count;
} listing;

static void add_item(listing *list, char *item)
{
    if (list->count++ < SHOWN_ITEMS)
        tenon_string_append(&list->text, "\n  %s", item);
    tenon_free(item);
}

static void end_items(listing *list, const char *plural)
{
    if (list->count > SHOWN_ITEMS)
        tenon_string_append(&list->text, "\n  and %d more %s", list->count - SHOWN_ITEMS, plural);
    list->count = 0;
}

static void add_request(tenon_request *request, void *list)
{
    bool is_the_librarys = request->transfer.type && request->transfer.lane != TENON_LANE_USER;
    if (!request->abandoned && !is_the_librarys)
        add_item(list, tenon_hang_describe_request(request));
}

static void add_message(const mca_pml_waiting *waiting, void *list)
{
    if (waiting->what != MCA_PML_UNEXPECTED || waiting->lane != TENON_LANE_USER)
        return;
    char *item = tenon_hang_describe_message(waiting);
    tenon_string_append(&item, ", never received");
    add_item(list, item);
}

static void count_handle(tenon_object *object, void *count)
{
    (void)object;
    ++*(int *)count;
}

void tenon_hang_report_leaks(void)
{
    static const struct {
        tenon_kind kind;
        const char *name;
    } kinds[] = {
        {TENON_KIND_COMM, "communicator"},
        {TENON_KIND_GROUP, "group"},
        {TENON_KIND_TYPE, "datatype"},
        {TENON_KIND_OP, "reduction operation"},
        {TENON_KIND_INFO, "info object"},
        {TENON_KIND_KEYVAL, "attribute key"},
        {TENON_KIND_ERRHANDLER, "error handler"},
        {TENON_KIND_MESSAGE, "matched message"},
        {TENON_KIND_WIN, "window"},
        {TENON_KIND_FILE, "file"},
    };
    if (!show_leaks)
        return;
    tenon_watch_check();
    while (tenon_progress())
        continue;

    listing list = {0};
    tenon_request_for_each(add_request, &list);
    end_items(&list, "requests");
    mca_pml.visit_waiting(add_message, &list);
    end_items(&list, "messages");
    for (size_t i = 0; i < tenon_array_length(kinds); i++) {
        int count = 0;
        tenon_handle_for_each(kinds[i].kind, count_handle, &count);
        if (count > 0)
            tenon_string_append(&list.text, "\n  %d %s%s, not freed", count, kinds[i].name,
                                count > 1 ? "s" : "");
    }
    if (list.text)
        tenon_message("left at MPI_Finalize:%s", list.text);
    tenon_free(list.text);
}
