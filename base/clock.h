#pragma once

#include <stdint.h>
#include <time.h>

/* The host clock of all time stamps and durations, in nanoseconds. */
static inline uint64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

/* May return early on a signal. */
static inline void clock_sleep(uint64_t ns)
{
    struct timespec duration = clock_timespec(ns);
    nanosleep(&duration, NULL);
}
