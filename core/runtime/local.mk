nobase_pkginclude_HEADERS += \
    core/runtime/peer.h \
    core/runtime/runtime.h \
    core/runtime/shared.h
libtenon_la_SOURCES += \
    core/runtime/card.c \
    core/runtime/explain.c \
    core/runtime/peer.c \
    core/runtime/private.h \
    core/runtime/route.c \
    core/runtime/runtime.c
