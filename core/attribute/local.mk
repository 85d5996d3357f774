nobase_pkginclude_HEADERS += core/attribute/attribute.h
libtenon_la_SOURCES += \
    core/attribute/attribute.c \
    core/attribute/name.h \
    core/attribute/predefined.c \
    core/attribute/predefined.h
