nobase_pkginclude_HEADERS += core/group/group.h
