nobase_pkginclude_HEADERS += \
    base/clock.h \
    base/compiler.h \
    base/list.h \
    base/memory.h \
    base/message.h
libtenon_la_SOURCES += \
    base/memory.c \
    base/message.c
