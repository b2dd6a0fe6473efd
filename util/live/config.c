// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/config.h"

#include "util/base/sysfs.h"
#include "util/base/text.h"
#include "util/event/attr.h"
#include "util/live/counters.h"
#include "util/pmu/terms.h"

#define DEFAULT_FREQUENCY  4000
#define DEFAULT_STACK_SIZE 8192

struct config {
	const struct record_opts *opts;
	const struct live_target *target;
	struct diag *diag;
	u64 max_frequency;
	bool counts_lost; /* the kernel has PERF_FORMAT_LOST */
	bool has_warned;
};

static bool kernel_accepts(struct perf_event_attr attr)
{
	return !attr__probe(attr);
}

/* The kernel cannot read user memory from within the function tracer. */
static bool is_function_tracer(const struct live_event *event)
{
	return event->tracepoint && text__ends_with(event->tracepoint, "/ftrace/function");
}

static void configure_rate(struct config *config, struct live_event *event)
{
	const struct record_opts *opts = config->opts;
	struct perf_event_attr *attr = &event->attr;
	bool samples_each = event->tracepoint || attr->type == PERF_TYPE_BREAKPOINT;

	if (live_event__is_dummy(event)) {
		attr->sample_period = 1;
	} else if (!attr->sample_period) {
		attr->freq = !opts->period && (opts->frequency || !samples_each);
		if (!attr->freq)
			attr->sample_period = opts->period ?: 1;
		else if (opts->frequency && opts->frequency != FREQUENCY_MAX)
			attr->sample_freq = opts->frequency;
		else
			attr->sample_freq =
				min(config->max_frequency, opts->frequency ?: DEFAULT_FREQUENCY);
	}
	if (attr->freq && attr->sample_freq > config->max_frequency) {
		if (!config->has_warned)
			diag__warn(config->diag,
				   "sampling at %" PRIu64 " Hz, the most that "
				   "kernel.perf_event_max_sample_rate allows",
				   config->max_frequency);
		config->has_warned = true;
		attr->sample_freq = config->max_frequency;
	}
	/* With this field and a fixed period, the kernel would sample every software event. */
	if (attr->freq || (event->tracepoint && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static int defer_call_chains(const struct config *config, struct live_event *event)
{
	struct perf_event_attr probe = {};

	attr__set_flag(&probe, ATTR_DEFER_CALLCHAIN);
	if (!kernel_accepts(probe))
		return diag__error(config->diag, -EOPNOTSUPP,
				   "this kernel cannot defer call chains: that needs Linux 6.19");
	attr__set_flag(&event->attr, ATTR_DEFER_CALLCHAIN);
	return 0;
}

static int configure_call_graph(const struct config *config, struct live_event *event)
{
	const struct call_graph *own = &event->call_graph, *shared = &config->opts->call_graph;
	enum call_graph_kind kind = own->kind ?: shared->kind;
	struct perf_event_attr *attr = &event->attr;

	if (kind <= CALL_GRAPH_NONE)
		return 0;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = own->max_stack ?: shared->max_stack;
	if (is_function_tracer(event))
		return 0;
	if (kind == CALL_GRAPH_FP) {
		/* A leaf function's caller may be nowhere but in the link register. */
		attr->sample_regs_user = LINK_REG;
	} else if (kind == CALL_GRAPH_LBR) {
		if (attr->branch_sample_type)
			return diag__usage(config->diag, "LBR call graphs cannot go with -b or -j");
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	} else {
		if (!USER_REGS)
			return diag__error(config->diag, -EOPNOTSUPP,
					   "DWARF call graphs are not supported on this CPU");
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = USER_REGS | SVE_REG;
		attr->sample_stack_user = own->stack_size	     ?:
						  shared->stack_size ?:
								       DEFAULT_STACK_SIZE;
		attr->exclude_callchain_user = 1;
	}
	if (attr->sample_regs_user)
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
	return (own->kind ? own : shared)->is_deferred ? defer_call_chains(config, event) : 0;
}

static int configure_fields(const struct config *config, struct live_event *event)
{
	const struct record_opts *opts = config->opts;
	struct perf_event_attr *attr = &event->attr;
	int err;

	if (event->tracepoint)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	attr->exclude_callchain_user = is_function_tracer(event);
	if (opts->data)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (opts->phys_data)
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
	if (opts->data_page_size)
		attr->sample_type |= PERF_SAMPLE_DATA_PAGE_SIZE;
	if (opts->code_page_size)
		attr->sample_type |= PERF_SAMPLE_CODE_PAGE_SIZE;
	if (opts->all_cgroups)
		attr->sample_type |= PERF_SAMPLE_CGROUP;
	attr->write_backward = event->overwrite ? event->overwrite > 0 : opts->overwrite;
	if (opts->weight)
		attr->sample_type |= PERF_SAMPLE_WEIGHT_STRUCT;
	attr->branch_sample_type = attr->branch_sample_type ?: opts->branch_type;
	if (attr->branch_sample_type == PERF_SAMPLE_BRANCH_PLM_ALL)
		attr->branch_sample_type = 0;
	err = configure_call_graph(config, event);
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	return err;
}

/* Before Linux 6.12 a sample cannot hold the counts of an event that is inherited. */
static bool may_inherit_counts(const struct config *config, const struct live_event *event)
{
	if (config->target->kind == TARGET_CPUS)
		return false;
	if (kernel_accepts((struct perf_event_attr){
		    .inherit = 1, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID }))
		return true;
	if (event == event->leader)
		diag__warn(config->diag,
			   "with :S, this kernel cannot follow '%s' into new threads or processes",
			   event->name);
	return false;
}

/* With :S only the leader samples, and each sample holds the counts of the whole group. */
static void configure_counts(const struct config *config, struct live_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	const struct live_event *leader = event->leader;

	if (!event->samples_counts && !leader->samples_counts)
		return;
	attr->sample_type |= PERF_SAMPLE_READ;
	attr->inherit = attr->inherit && may_inherit_counts(config, event);
	if (leader->nr_members > 1)
		attr->read_format |= PERF_FORMAT_GROUP;
	if (event != leader && leader->samples_counts) {
		attr->freq = 0;
		attr->sample_period = 0;
		attr->sample_type |= leader->attr.sample_type & ~(u64)PERF_SAMPLE_BRANCH_STACK;
		attr->sample_regs_user = leader->attr.sample_regs_user;
	}
}

static void configure_levels(const struct record_opts *opts, struct live_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (opts->only_user || opts->only_kernel) {
		attr->exclude_kernel = opts->only_user;
		attr->exclude_hv |= opts->only_user;
		attr->exclude_user = opts->only_kernel;
		event->has_privilege = true;
	}
	/* PMUs outside the core cannot tell a guest from its host, and refuse to be asked. */
	if (!event->has_guest_or_host)
		attr->exclude_guest = !event->pmu || event->pmu->is_core;
	if (event->needs_max_precision)
		attr->precise_ip = MAX_PRECISION;
}

static int configure(struct config *config, struct live_event *event)
{
	const struct record_opts *opts = config->opts;
	bool is_dummy = live_event__is_dummy(event);
	struct perf_event_attr *attr = &event->attr;
	int err = is_dummy ? 0 : configure_fields(config, event);

	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (config->target->kind == TARGET_CPUS || opts->sample_cpu || opts->switch_events)
		attr->sample_type |= PERF_SAMPLE_CPU;
	attr->sample_id_all = 1;
	attr->read_format = PERF_FORMAT_ID | (config->counts_lost ? PERF_FORMAT_LOST : 0);
	attr->use_clockid = opts->has_clock;
	attr->clockid = opts->clock;
	/* -t means those threads alone. */
	attr->inherit = (event->inherit ?: opts->inherit ?: opts->target.tids.nr ? -1 : 1) > 0;
	/* Members start and stop with their leader. */
	attr->disabled = event->leader == event;
	attr->enable_on_exec = attr->disabled && config->target->kind == TARGET_COMMAND &&
			       (is_dummy || !opts->toggles_ms.nr);
	if (!is_dummy)
		configure_levels(opts, event);
	configure_rate(config, event);
	configure_counts(config, event);
	return err;
}

/* A tracepoint is not the tracker, so that its count of lost samples is exact. */
static struct live_event *select_tracker(struct live_events *events, const struct config *config)
{
	struct live_event *first = events->all.at[0], *dummy;

	if (config->target->kind != TARGET_CPUS && !config->opts->target.cpus &&
	    !config->opts->toggles_ms.nr && !config->opts->control && !config->opts->overwrite &&
	    first->overwrite <= 0 && !(first->pmu && first->pmu->cpus) && !first->samples_counts &&
	    !first->inherit && !first->tracepoint)
		return first;
	dummy = live_events__add(events, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	dummy->attr.exclude_kernel = dummy->attr.exclude_hv = 1;
	dummy->has_privilege = true;
	return dummy;
}

static void configure_tracker(struct perf_event_attr *attr, const struct record_opts *opts)
{
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->context_switch = opts->switch_events;
	attr->cgroup = opts->all_cgroups;
	attr->ksymbol = kernel_accepts((struct perf_event_attr){ .ksymbol = 1 });
	/* An id taken as the file is mapped is right even if the file is then replaced. */
	attr->build_id = kernel_accepts((struct perf_event_attr){ .mmap2 = 1, .build_id = 1 });
}

static int assign_cgroups(struct live_events *events, const struct config *config)
{
	const struct list *names = &config->opts->cgroups;

	if (names->nr && config->target->kind != TARGET_CPUS)
		return diag__usage(config->diag, "-G needs -a or -C");
	if (names->nr > events->nr_positions)
		return diag__usage(config->diag, "-G names more cgroups than there are events");
	vec__for_each(event, &events->all) {
		size_t index = names->nr == 1 ? 0 : (*event)->position;

		if (index < names->nr && *names->at[index])
			(*event)->cgroup = names->at[index];
	}
	return 0;
}

/* Sapphire Rapids and later give the data source of a load only if mem-loads-aux leads it. */
static int add_mem_loads_leaders(struct live_events *events)
{
	int err = 0;

	for (size_t i = 0; i < events->all.nr && !err; i += events->all.at[i]->nr_members) {
		struct live_event *loads = events->all.at[i], *leader;

		if (loads->pmu && pmu__has_event(loads->pmu, "mem-loads-aux") &&
		    loads->nr_members == 1 && strstr(loads->name, "mem-loads") &&
		    !strstr(loads->name, "mem-loads-aux")) {
			leader = live_events__add(events, "", loads->pmu->type, 0);
			live_event__rename(leader,
					   mem__printf("%s/mem-loads-aux/", loads->pmu->name));
			live_events__move_last(events, i);
			leader->pmu = loads->pmu;
			leader->cgroup = loads->cgroup;
			leader->needs_max_precision = true;
			leader->nr_members = 2;
			loads->leader = leader;
			err = live_event__apply_terms(leader, leader->pmu, "mem-loads-aux",
						      events->diag);
		}
	}
	return err;
}

/* An event's own terms and modifiers come first, which can leave an option nothing to do. */
static int check_options(const struct live_events *events, const struct config *config)
{
	const struct record_opts *opts = config->opts;
	bool accepts_rate = false;

	vec__for_each(each, &events->all) {
		const struct live_event *event = *each;

		accepts_rate |= !event->attr.sample_period;
		if (opts->only_user ? event->attr.exclude_user :
				      opts->only_kernel && event->attr.exclude_kernel)
			return diag__usage(config->diag, "option '--all-%s' does not apply to '%s'",
					   opts->only_user ? "user" : "kernel", event->name);
	}
	if ((opts->frequency || opts->period) && !accepts_rate)
		return diag__usage(config->diag,
				   "option '%s' does not apply: each event has a rate of its own",
				   opts->period ? "-c" : "-F");
	if (opts->inherit < 0 && config->target->kind == TARGET_CPUS)
		return diag__usage(config->diag,
				   "option '--no-inherit' does not apply to whole CPUs");
	return 0;
}

static void configure_counting(const struct config *config, struct live_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->freq = 0;
	attr->sample_period = 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (event->leader->nr_members > 1)
		attr->read_format |= PERF_FORMAT_GROUP;
	attr->inherit = (event->inherit ?: config->opts->inherit) >= 0;
	attr->disabled = event->leader == event;
	attr->enable_on_exec = attr->disabled && config->target->kind == TARGET_COMMAND &&
			       !config->opts->toggles_ms.nr && !live_event__is_uncore(event);
	configure_levels(config->opts, event);
	if (live_event__is_dummy(event))
		attr->exclude_kernel = attr->exclude_hv = 1;
}

int live_events__configure_counting(struct live_events *events, const struct record_opts *opts,
				    const struct live_target *target)
{
	const struct config config = { .opts = opts, .target = target, .diag = events->diag };
	int err = check_options(events, &config) ?: assign_cgroups(events, &config);

	for (size_t i = 0; i < events->all.nr && !err; i++)
		configure_counting(&config, events->all.at[i]);
	return err;
}

int live_events__configure(struct live_events *events, const struct record_opts *opts,
			   const struct live_target *target, struct live_event **tracker)
{
	struct config config = {
		.opts = opts,
		.target = target,
		.diag = events->diag,
		.max_frequency =
			sysfs__read_number(100000, "/proc/sys/kernel/perf_event_max_sample_rate"),
		.counts_lost =
			kernel_accepts((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST }),
	};
	int err = check_options(events, &config) ?: assign_cgroups(events, &config);

	if (!err && opts->data)
		err = add_mem_loads_leaders(events);
	*tracker = select_tracker(events, &config);
	for (size_t i = 0; i < events->all.nr && !err; i++) {
		if (events->all.nr > 1)
			events->all.at[i]->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		err = configure(&config, events->all.at[i]);
	}
	configure_tracker(&(*tracker)->attr, opts);
	/* perf's unwinder finds a binary's tables through the maps of its data. */
	vec__for_each(event, &events->all) {
		u64 fields = (*event)->attr.sample_type;

		if (fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_STACK_USER))
			(*tracker)->attr.mmap_data = 1;
		if (attr__flag(&(*event)->attr, ATTR_DEFER_CALLCHAIN))
			attr__set_flag(&(*tracker)->attr, ATTR_DEFER_OUTPUT);
		/* In perf 6.1, sched timehist shows call chains only if every event has them. */
		if (live_event__is_dummy(*tracker))
			(*tracker)->attr.sample_type |= fields & PERF_SAMPLE_CALLCHAIN;
	}
	return err;
}
