/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the states of threads into samples whose period is time: --off-cpu and --wall. */
#ifndef PERFX_PROFILE_THREAD_TIME_H
#define PERFX_PROFILE_THREAD_TIME_H

#include "util/profile/profile.h"

/* Runs the session, and hands the samples to @profile's tool. */
int thread_time__collect(struct profile *profile);

#endif
