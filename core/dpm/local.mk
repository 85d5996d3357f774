nobase_pkginclude_HEADERS += core/dpm/stream.h
libtenon_la_SOURCES += \
    core/dpm/connection.c \
    core/dpm/dpm.h \
    core/dpm/port.c \
    core/dpm/private.h \
    core/dpm/spawn.c \
    core/dpm/stream.c
