# Templates name other folders only by relative paths, so the installed tree can be moved.
RELATIVE = realpath --canonicalize-missing --no-symlinks --relative-to
FILL_TEMPLATE = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
    -e 's|[@]VERSION@|$(VERSION)|g' \
    -e 's|[@]CC@|$(CC)|g' \
    -e 's|[@]CXX@|$(CXX)|g' \
    -e "s|[@]BIN_TO_INCLUDE@|$$($(RELATIVE)='$(bindir)' '$(includedir)')|g" \
    -e "s|[@]BIN_TO_LIB@|$$($(RELATIVE)='$(bindir)' '$(libdir)')|g" \
    -e "s|[@]LIB_TO_INCLUDE@|$$($(RELATIVE)='$(libdir)' '$(includedir)')|g"

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = etc/tenon.pc etc/tenon-component.pc
CLEANFILES += $(pkgconfig_DATA)
EXTRA_DIST += etc/tenon.pc.in etc/tenon-component.pc.in

etc/%.pc: etc/%.pc.in Makefile
	$(FILL_TEMPLATE) $< >$@

# The site's file is the site's: written only if absent, and removed only if unchanged.
SITE_FILE = $(DESTDIR)$(sysconfdir)/tenon-mca-params.conf
EXTRA_DIST += etc/tenon-mca-params.conf
INSTALL_HOOKS += install-site-file
UNINSTALL_HOOKS += uninstall-site-file
install-site-file:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)'
	test -e '$(SITE_FILE)' || test -L '$(SITE_FILE)' || \
	    $(INSTALL_DATA) $(srcdir)/etc/tenon-mca-params.conf '$(SITE_FILE)'
uninstall-site-file:
	if cmp -s $(srcdir)/etc/tenon-mca-params.conf '$(SITE_FILE)'; then rm -f '$(SITE_FILE)'; fi
