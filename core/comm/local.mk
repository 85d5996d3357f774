nobase_pkginclude_HEADERS += core/comm/comm.h
libtenon_la_SOURCES += \
    core/comm/comm.c \
    core/comm/context.c \
    core/comm/dup.c \
    core/comm/inter.c \
    core/comm/private.h \
    core/comm/roster.c \
    core/comm/roster.h \
    core/comm/split.c \
    core/comm/split_type.c
