nobase_pkginclude_HEADERS += core/info/info.h
