# SPDX-License-Identifier: GPL-2.0-only
# Manual pages, `make install`, `make deb` and `make dist`.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
# Further names for the program, under which it acts as that tool: llvm-profgen, perf_to_profile.
ALIASES ?=

COMMAND_PAGES := $(wildcard Documentation/perfx*.adoc)
MAN_PAGES := $(patsubst Documentation/%.adoc,$(O)/man/%.1,$(COMMAND_PAGES))

$(MAN_PAGES) &: $(COMMAND_PAGES)
	asciidoctor -b manpage --failure-level WARN -a mansource='perfx $(VERSION)' \
		-a manmanual='perfx manual' -D $(O)/man $^

man: $(MAN_PAGES)

install: $(O)/perfx man install-plugin-interface
	install -D -m 755 $(O)/perfx $(DESTDIR)$(BINDIR)/perfx
	$(foreach name,$(ALIASES),ln -sf perfx $(DESTDIR)$(BINDIR)/$(name);)
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man1 $(MAN_PAGES)
	sed 's|](Documentation/|](|' README.md >$(O)/README.md
	install -D -m 644 -t $(DESTDIR)$(DATADIR)/doc/perfx $(O)/README.md \
		$(wildcard Documentation/*.adoc Documentation/*.svg)
	install -D -m 644 scripts/completion.bash \
		$(DESTDIR)$(DATADIR)/bash-completion/completions/perfx
	install -D -m 644 scripts/completion.bash $(DESTDIR)$(DATADIR)/zsh/site-functions/_perfx

deb:
	rm -rf $(O)/deb/root
	$(MAKE) PREFIX=/usr DESTDIR=$(O)/deb/root install
	scripts/make-deb $(O)/deb/root $(VERSION) $(O)

dist:
	@mkdir -p $(O)
	git archive --prefix=perfx-$(VERSION)/ -o $(O)/perfx-$(VERSION).tar.gz HEAD

.PHONY: man install deb dist
