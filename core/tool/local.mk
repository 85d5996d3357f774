nobase_pkginclude_HEADERS += core/tool/event.h
libtenon_la_SOURCES += \
    core/tool/category.c \
    core/tool/control.c \
    core/tool/event.c \
    core/tool/performance.c \
    core/tool/private.h \
    core/tool/tool.c \
    core/tool/tool.h
