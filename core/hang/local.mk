libtenon_la_SOURCES += \
    core/hang/hang.h \
    core/hang/leaks.c \
    core/hang/private.h \
    core/hang/report.c \
    core/hang/site.c \
    core/hang/snapshot.c \
    core/hang/socket.c \
    core/hang/threads.c \
    core/hang/watch.c

pkglib_LTLIBRARIES += symbols.la
symbols_la_SOURCES = core/hang/symbols.c core/hang/symbols_private.h
symbols_la_CPPFLAGS = $(AM_CPPFLAGS) $(DW_CFLAGS)
symbols_la_LIBADD = $(DW_LIBS)
symbols_la_LDFLAGS = -module -avoid-version -Wl,-z,defs
