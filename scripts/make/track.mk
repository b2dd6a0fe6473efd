# SPDX-License-Identifier: GPL-2.0-only
# $(eval $(call track,FILE,VARIABLE[,COMMAND])) stores the value of VARIABLE in FILE, and rewrites
# FILE only when that value changes, so that a target can depend on the value. COMMAND runs first.

define track
ifneq ($$(strip $$(file <$(1))),$$(strip $$($(2))))
.PHONY: $(1)
endif
$(1):
	@$(3)
	@mkdir -p $$(@D)
	@printf '%s\n' '$$(subst ','\'',$$($(2)))' >$$@
endef
