pkglib_LTLIBRARIES += mca_io_posix.la
mca_io_posix_la_SOURCES = \
    components/io/posix/aggregate.c \
    components/io/posix/independent.c \
    components/io/posix/posix.c \
    components/io/posix/posix.h \
    components/io/posix/shared_pointer.c \
    components/io/posix/system.c
mca_io_posix_la_LDFLAGS = $(PLUGIN_LDFLAGS)
mca_io_posix_la_DEPENDENCIES = libtenon.la
