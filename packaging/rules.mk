# make install     copies the programs, manuals and completions to $(DESTDIR)$(PREFIX)
# make uninstall   removes them
# make dist        makes a source tarball in $(BUILD)
# make deb         makes a Debian package in $(BUILD)

.PHONY: install uninstall dist deb test-install

PREFIX ?= /usr/local
INSTALL ?= install
INSTALL_PROGRAM ?= $(INSTALL)
INSTALL_DATA ?= $(INSTALL) -m 644

VERSION := $(shell sed -n 's/^.define BAGL_VERSION "\(.*\)"/\1/p' base/version.h)
COMMANDS = baglc bagld bagl-lsp uirc
HELPERS = bagl-worker $(if $(HAS_LLVM),bagl-native)
DOCUMENTS = README.md LICENSE $(wildcard docs/*.md examples/*.bagl examples/*.csv)

# Quoted for the shell, since a prefix may hold spaces. The commands look for their helpers
# in ../libexec/bagl, so the folders move together or not at all.
installed = "$(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))/$1"
BASH_COMPLETIONS = share/bash-completion/completions

install: $(addprefix $(BUILD)/,$(COMMANDS) $(HELPERS))
	$(INSTALL_PROGRAM) -D -t $(call installed,bin) $(addprefix $(BUILD)/,$(COMMANDS))
	$(INSTALL_PROGRAM) -D -t $(call installed,libexec/bagl) $(addprefix $(BUILD)/,$(HELPERS))
	$(INSTALL_DATA) -D -t $(call installed,share/man/man1) $(COMMANDS:%=packaging/man/%.1)
	$(Q)set -e; for name in $(COMMANDS); do \
	    $(INSTALL_DATA) -D packaging/completion.bash $(call installed,$(BASH_COMPLETIONS)/$$name); \
	done
	$(Q)set -e; for file in $(DOCUMENTS); do \
	    $(INSTALL_DATA) -D $$file $(call installed,share/doc/bagl/$$file); \
	done

# Folders that other software shares are left, even if they are empty.
uninstall:
	$(Q)for name in $(COMMANDS); do \
	    rm -f $(call installed,bin/$$name) $(call installed,share/man/man1/$$name.1) \
	        $(call installed,$(BASH_COMPLETIONS)/$$name) || exit; \
	done
	rm -rf $(call installed,libexec/bagl) $(call installed,share/doc/bagl)

# ---- The tarball: what git tracks, or in an unpacked tarball, all that was not built

DIST_LIST = $(if $(wildcard .git),git ls-files -z,printf '%s\0' $(LINT_FILES))

dist:
	@mkdir -p $(BUILD)
	$(Q)$(DIST_LIST) >$(BUILD)/dist-files
	$(Q)tar --create --gzip --file $(BUILD)/bagl-$(VERSION).tar.gz --owner=0 --group=0 \
	    --mode=u+rw,go=rX --transform 's,^,bagl-$(VERSION)/,S' --null --files-from $(BUILD)/dist-files
	@echo $(BUILD)/bagl-$(VERSION).tar.gz

# ---- The Debian package

DEB_NEEDS = dpkg-dev=command:dpkg-shlibdeps

deb: $(addprefix $(BUILD)/,$(COMMANDS) $(HELPERS))
	@$(PACKAGES) check $(DEB_NEEDS)
	@rm -rf $(BUILD)/deb
	$(Q)umask 022 && $(MAKE) --silent install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/bagl \
	    INSTALL_PROGRAM='$(INSTALL) --strip'
	$(Q)built_in=$$(scripts/built-in $^) && packaging/make-deb $(BUILD)/deb $(VERSION) $$built_in

# ---- Tests. They build from scratch, with flags of their own, so the sanitizers add nothing.

TEST_NEEDS += $(DEB_NEEDS) git=command:git groff-base=command:groff
suites: $(if $(SANITIZERS),,test-install)

test-install:
	@PYTHONPATH=tests/cli python3 -m unittest discover -s packaging/tests $(ARGS)
