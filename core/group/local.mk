nobase_pkginclude_HEADERS += core/group/group.h
libtenon_la_SOURCES += \
    core/group/group.c \
    core/group/select.c
