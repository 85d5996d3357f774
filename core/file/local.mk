nobase_pkginclude_HEADERS += core/file/agree.h
libtenon_la_SOURCES += \
    core/file/access.c \
    core/file/agree.c \
    core/file/collective.c \
    core/file/convert.c \
    core/file/file.c \
    core/file/file.h \
    core/file/pointers.c \
    core/file/private.h \
    core/file/view.c
