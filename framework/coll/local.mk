nobase_pkginclude_HEADERS += framework/coll/coll.h
libtenon_la_SOURCES += \
    framework/coll/coll.c \
    framework/coll/framework.h
