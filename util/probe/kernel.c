// SPDX-License-Identifier: GPL-2.0-only
/* Finds the functions of the running kernel and of its loaded modules. */
#include <sys/utsname.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/slice.h"
#include "util/probe/target.h"
#include "util/symbol/kernel/kallsyms.h"
#include "util/symbol/search/host.h"
#include "util/symbol/search/search.h"

#define KALLSYMS_PATH "/proc/kallsyms"

/* Padding before a function, and code that the kernel generates, take no probes. */
static bool is_probe_candidate(struct slice name, struct slice module)
{
	return !slice__starts_with(name, "__pfx_") && !slice__starts_with(name, "__cfi_") &&
	       !slice__equals(module, "bpf") && !slice__starts_with(module, "__builtin__");
}

/* A line is "ADDRESS TYPE NAME", and then "[MODULE]" if the symbol is in one. */
static void match_line(struct probe_target *target, struct slice line, const char *literal_prefix)
{
	struct slice address = slice__consume_word(&line), type = slice__consume_word(&line);
	struct slice name = slice__consume_word(&line), module = slice__consume_word(&line);
	const char *scope = target->spec->scope;
	bool is_in_module =
		slice__consume_prefix(&module, "[") && slice__consume_suffix(&module, "]");
	struct probe_site site = {};
	char *symbol, *module_name;

	if (slice__equals(name, "_text"))
		slice__to_number(address, 16, &target->text_address);
	if (!slice__starts_with(name, literal_prefix) || slice__size(type) != 1 ||
	    !strchr("tTwW", *type.at) || !is_probe_candidate(name, module) ||
	    !slice__to_number(address, 16, &site.address))
		return;
	site.symbol = symbol = mem__strndup(name.at, slice__size(name));
	site.is_global = *type.at != 't';
	module_name = is_in_module ? mem__strndup(module.at, slice__size(module)) : NULL;
	if (!scope || glob__matches(scope, module_name ?: "vmlinux"))
		probe_target__match_function(target, module_name, site);
	free(module_name);
	free(symbol);
}

int probe_target__find_kernel_functions(struct probe_target *target)
{
	const char *pattern = target->spec->function, *module = target->spec->scope;
	struct buf text __cleanup(buf__exit) = {};
	int err = file__load(KALLSYMS_PATH, &text, KALLSYMS_MAX_SIZE);
	/* Most lines fail this cheap test. A Rust name matches only once it is demangled. */
	const char *literal_prefix = arena__strndup(
		&target->arena, pattern, strchr(pattern, ':') ? 0 : strcspn(pattern, "*?[\\"));

	if (err)
		return diag__cannot(target->diag, err, "read", KALLSYMS_PATH);
	for (struct slice rest = slice__of(text.data, text.size); !slice__is_empty(rest);)
		match_line(target, slice__consume_until(&rest, '\n'), literal_prefix);
	if (!hash__nr(&target->points) && module && !is_glob(module) && strcmp(module, "vmlinux") &&
	    access(arena__printf(&target->arena, "/sys/module/%s/initstate", module), F_OK))
		return diag__error(target->diag, -ENODEV, "module '%s' is not loaded", module);
	return 0;
}

struct binary *open_running_vmlinux(void)
{
	static const char *const formats[] = {
		SYSTEM_DEBUG_DIR "/boot/vmlinux-%s",
		SYSTEM_DEBUG_DIR "/lib/modules/%s/vmlinux",
		"/lib/modules/%s/build/vmlinux",
		"/boot/vmlinux-%s",
		"vmlinux",
	};
	const struct build_id id = host__kernel_build_id();
	struct utsname system;

	uname(&system);
	for (size_t i = 0; id.size && i < ARRAY_SIZE(formats); i++) {
		char *path = mem__printf(formats[i], system.release);
		struct binary *file;
		int err = binary__open(&file, path);

		free(path);
		if (err)
			continue;
		if (binary__has_dwarf(file) && build_id__equal(&file->build_id, &id))
			return file;
		binary__close(file);
	}
	return NULL;
}
