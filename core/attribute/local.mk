nobase_pkginclude_HEADERS += core/attribute/attribute.h
