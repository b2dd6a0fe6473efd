# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Runs in a guest, for tests/cli/guest_probes.py. Each result goes to a file that is named after it.
tracing=/sys/kernel/tracing
reader='dd if=/dev/zero of=/dev/null bs=777 count=50 status=none'
sleeper='for i in 1 2 3 4 5 6 7 8 9 10; do usleep 70000; done'
mount -t debugfs debugfs /sys/kernel/debug
export PERF_BUILDID_DIR=/tmp/cache

# shellcheck disable=SC2016,SC2086
{
	perfx record -qN -o /tmp/own -e 'kprobe:vfs_read count,kretprobe:vfs_read $retval' \
		-e 'kprobe:vfs_write file->f_path.dentry->d_name.name:string file->f_inode->i_rdev' $reader
	perfx script -i /tmp/own -F event,trace >own-events
	perf probe -q -a 'vfs_read count=%dx:u64' -a 'vfs_read%return retval=$retval:s64'
	perf record -q -N -B -o /tmp/perf -e 'probe:*' $reader
	perf script -i /tmp/perf -F event,trace >perf-events
	perfx latency -i /tmp/perf --format tsv >latency-of-perf
	perf probe -q -d '*'
}

perf ftrace latency -a -T do_nanosleep -- sh -c "$sleeper" >perf-latency
perfx latency kprobe:do_nanosleep --data /tmp/own --format tsv -- sh -c "$sleeper" >own-latency
perfx latency kprobe:do_nanosleep syscall:clock_nanosleep -a --data /tmp/own --format tsv \
	-- sh -c "$sleeper; usleep 400000" >system-latency
perfx latency -i /tmp/own kprobe:do_nanosleep --view slow --format tsv >causes

perfx record -qN -a -o /tmp/own -e 'kprobe:virtio_blk:virtio_queue_r*' \
	dd if=/dev/vda of=/dev/null count=3 bs=4096 iflag=direct status=none
perfx script -i /tmp/own -F event >module-events
perfx latency 'block:block_rq_issue,block:block_rq_complete,dev,sector' -a --data /tmp/own \
	--format tsv -- dd if=/dev/vda of=/dev/null count=7 bs=4096 iflag=direct status=none >requests
perfx list --format tsv kprobe:vfs_read >prototypes

for probe in do_int3 list_add no_module:f; do
	perfx record -o /tmp/own -e "kprobe:$probe" true 2>>errors || true
done
perfx record -qN -o /tmp/own -e kprobe:type_show,kretprobe:type_show \
	cat /sys/bus/event_source/devices/software/type
perfx script -i /tmp/own -F event >ambiguous-events
cp $tracing/kprobe_events leftovers
