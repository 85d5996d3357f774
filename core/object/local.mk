nobase_pkginclude_HEADERS += \
    core/object/call.h \
    core/object/object.h
libtenon_la_SOURCES += \
    core/object/call.c \
    core/object/call_private.h \
    core/object/object.c
