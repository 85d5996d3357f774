# Templates name other folders only by relative paths, so the installed tree can be moved.
RELATIVE = realpath --canonicalize-missing --no-symlinks --relative-to
FILL_TEMPLATE = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
    -e 's|[@]VERSION@|$(VERSION)|g' \
    -e 's|[@]CC@|$(CC)|g' \
    -e "s|[@]FC@|$(FC)$$($(ALLOW_MISMATCH))|g" \
    -e 's|[@]CXX@|$(CXX)|g' \
    -e "s|[@]BIN_TO_INCLUDE@|$$($(RELATIVE)='$(bindir)' '$(includedir)')|g" \
    -e "s|[@]BIN_TO_LIB@|$$($(RELATIVE)='$(bindir)' '$(libdir)')|g" \
    -e "s|[@]BIN_TO_LIBEXEC@|$$($(RELATIVE)='$(bindir)' '$(pkglibexecdir)')|g" \
    -e "s|[@]DATA_TO_BIN@|$$($(RELATIVE)='$(datadir)' '$(bindir)')|g" \
    -e "s|[@]DATA_TO_MAN@|$$($(RELATIVE)='$(datadir)' '$(mandir)')|g" \
    -e "s|[@]LIB_TO_INCLUDE@|$$($(RELATIVE)='$(libdir)' '$(includedir)')|g"

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = etc/tenon.pc etc/tenon-component.pc
if HAVE_FORTRAN
pkgconfig_DATA += etc/tenon-fortran.pc
endif
CLEANFILES += $(pkgconfig_DATA)

etc/%.pc: etc/%.pc.in Makefile
	$(FILL_TEMPLATE) $< >$@

# Meson and some Makefiles ask pkg-config for MPI only under Open MPI's names.
PKGCONFIG_ALIASES = ompi ompi-c ompi-cxx
INSTALL_HOOKS += install-pkgconfig-aliases
UNINSTALL_HOOKS += uninstall-pkgconfig-aliases
install-pkgconfig-aliases:
	$(MKDIR_P) '$(DESTDIR)$(pkgconfigdir)'
	for name in $(PKGCONFIG_ALIASES); do ln -sf tenon.pc '$(DESTDIR)$(pkgconfigdir)'/$$name.pc || exit; done
if HAVE_FORTRAN
	ln -sf tenon-fortran.pc '$(DESTDIR)$(pkgconfigdir)/ompi-fort.pc'
endif
uninstall-pkgconfig-aliases:
	for name in $(PKGCONFIG_ALIASES) ompi-fort; do rm -f '$(DESTDIR)$(pkgconfigdir)'/$$name.pc; done

modulefiledir = $(datadir)/modulefiles/tenon
modulefile_DATA = etc/$(VERSION)
CLEANFILES += $(modulefile_DATA)
$(modulefile_DATA): etc/modulefile.in Makefile
	$(FILL_TEMPLATE) $(srcdir)/etc/modulefile.in >$@

# Bash loads the file that is named after the command.
completiondir = $(datadir)/bash-completion/completions
COMPLETED_COMMANDS = mpiexec mpirun tenon_info ompi_info tenon_check
INSTALL_HOOKS += install-completion
UNINSTALL_HOOKS += uninstall-completion
install-completion:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)'
	for name in $(COMPLETED_COMMANDS); do \
	    $(INSTALL_DATA) $(srcdir)/etc/completion.bash '$(DESTDIR)$(completiondir)'/$$name || exit; done
uninstall-completion:
	for name in $(COMPLETED_COMMANDS); do rm -f '$(DESTDIR)$(completiondir)'/$$name; done

# The site's file is the site's: written only if absent, and removed only if unchanged.
SITE_FILE = $(DESTDIR)$(sysconfdir)/tenon-mca-params.conf
INSTALL_HOOKS += install-site-file
UNINSTALL_HOOKS += uninstall-site-file
install-site-file:
	$(MKDIR_P) '$(DESTDIR)$(sysconfdir)'
	test -e '$(SITE_FILE)' || test -L '$(SITE_FILE)' || \
	    $(INSTALL_DATA) $(srcdir)/etc/tenon-mca-params.conf '$(SITE_FILE)'
uninstall-site-file:
	if cmp -s $(srcdir)/etc/tenon-mca-params.conf '$(SITE_FILE)'; then rm -f '$(SITE_FILE)'; fi

dist_pkgdata_DATA = etc/lsan.supp etc/valgrind.supp

# The tarball holds every file under version control, so no fragment has to list its headers and tests.
dist-hook:
	if test -f $(srcdir)/MANIFEST; then cat $(srcdir)/MANIFEST; else git -C $(srcdir) ls-files; fi \
	    >$(distdir)/MANIFEST
	find $(distdir) -type d -exec chmod u+w {} +
	tar -C $(srcdir) -cf - -T - <$(distdir)/MANIFEST | tar -C $(distdir) -xf - --skip-old-files
	$(GENERATE_INTO) $(distdir)/$(PREGENERATED)

installcheck-local:
	'$(DESTDIR)$(bindir)/mpicc' $(srcdir)/examples/hello.c -o hello
	'$(DESTDIR)$(bindir)/mpiexec' -n 2 ./hello
	rm hello
