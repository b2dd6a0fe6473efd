# SPDX-License-Identifier: GPL-2.0-only
# clang-tidy, ESLint and the check of JSDoc types, for scripts/lint. clang-tidy reports clang's own warnings too.

tidy: $(addprefix tidy/,$(TIDY_SOURCES))

tidy/%: % | $(LIBPERF) $(KERNEL_TOOLS)
	@clang-tidy-22 --quiet $< -- $(ALL_CPPFLAGS) $(TEST_CPPFLAGS) -std=gnu23 $(WARNINGS) \
		-fno-caret-diagnostics

analyze: | $(LIBPERF)
	clang-tidy-22 --quiet --checks='clang-analyzer-*,-clang-analyzer-security.insecureAPI.*' \
		$(SOURCES) -- $(ALL_CPPFLAGS) -std=gnu23

ESLINT_DIR := $(DEPS)/eslint

$(ESLINT_DIR)/node_modules: $(wildcard scripts/eslint/*)
	mkdir -p $(@D) && cp $^ $(@D)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

# The page's scripts share one scope, so they are checked as one file, in the order of page.c.
PAGE_SCRIPTS = $(shell grep -Po '(?<=")[a-z-]*\.js' plugins/format/html/page.c)

eslint: $(ESLINT_DIR)/node_modules
	cat $(addprefix plugins/format/html/,$(PAGE_SCRIPTS)) >$(ESLINT_DIR)/page.js
	cd $(ESLINT_DIR) && node_modules/.bin/eslint --max-warnings 0 page.js
	cd $(ESLINT_DIR) && node_modules/.bin/tsc --allowJs --checkJs --strict --noEmit \
		--target esnext --lib esnext,dom page.js

.PHONY: tidy analyze eslint
