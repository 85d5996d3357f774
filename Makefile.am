# One non-recursive build. Each folder adds to the lists below from its own local.mk.
ACLOCAL_AMFLAGS = -I autotools

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(builddir)
# Merging neighbouring loads into vectors stalls the hot paths, which read fields that they have just written.
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR) \
    -fno-plt -fno-semantic-interposition $(STRING_CFLAGS) -fno-tree-slp-vectorize

bin_PROGRAMS =
bin_SCRIPTS =
noinst_LTLIBRARIES =
nodist_include_HEADERS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = autogen.sh

# Headers that components may include. They install under include/tenon with their folder names.
nobase_pkginclude_HEADERS =

# Fragments add their own targets to these, since Automake allows only one rule for each hook.
INSTALL_HOOKS =
UNINSTALL_HOOKS =
install-data-local: $(INSTALL_HOOKS)
uninstall-local: $(UNINSTALL_HOOKS)

lib_LTLIBRARIES = libtenon.la
libtenon_la_SOURCES =
libtenon_la_LIBADD =
libtenon_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,defs -Wl,-Bsymbolic-functions

# Whatever links to libtenon names the built file, not the .la, and finds it relative to itself.
# So nothing is relinked at installation, and the installed tree can be moved.
# Add libtenon.la to the target's _DEPENDENCIES as well.
LINK_TENON = -Wl,$(builddir)/.libs/libtenon.so
LIBRARY_LDFLAGS = $(LINK_TENON) -Wl,-z,defs -Wl,-rpath,'$$ORIGIN'
# With code and constants in one segment, a plugin loads with half the mappings.
PLUGIN_LDFLAGS = $(LINK_TENON) -Wl,-z,defs -Wl,-rpath,'$$ORIGIN/..' -module -avoid-version -Wl,-z,noseparate-code
TOOL_LDFLAGS = -Wl,--push-state,--no-as-needed $(LINK_TENON) -Wl,--pop-state -Wl,-rpath,'$$ORIGIN/../lib'
pkglib_LTLIBRARIES =

include fragments.mk
