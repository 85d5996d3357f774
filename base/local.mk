nobase_pkginclude_HEADERS += \
    base/clock.h \
    base/compiler.h \
    base/copy.h \
    base/list.h \
    base/map.h \
    base/memory.h \
    base/message.h \
    base/random.h
libtenon_la_SOURCES += \
    base/map.c \
    base/memory.c \
    base/message.c \
    base/random.c
