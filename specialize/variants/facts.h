/* From a launch to keys, and from a key back to the launches that it holds for. Pure functions. */
#pragma once

#include "devices/device.h"
#include "protocol/key.h"
#include "protocol/signature.h"

/* Builds in `out` the key of all that this launch shows by itself, as far as `allowed` permits.
 * Sets `why_not[s]` for each allowed specialization that the launch defeats. */
void facts_derive(const struct kernel_signature *kernel, const struct device_info *device,
                  const struct launch *launch, unsigned allowed, struct buffer *out,
                  const char *why_not[SPEC_COUNT]);

/* The guard: whether all that `key` assumes is true of the launch, whose facts are `facts`. */
bool key_holds(const struct variant_key *key, const struct variant_key *facts,
               const struct launch *launch);

/* The guard of a rival: whether it holds too for a launch that `subject` holds for. It has the same
 * key with a tuning, or without its values, or is generic. */
bool key_serves_too(const struct variant_key *rival, const struct variant_key *subject,
                    const struct launch *launch);
/* What TUNE_NARROW assumes. */
bool launch_has_near_buffers(const struct launch *launch);
/* The total size of its buffers. */
uint64_t launch_data_bytes(const struct launch *launch);

/* Turns a launch's range into the hardware's, for code of this key that has this tuning carried
 * out. The offset is 0 then, and its place is taken by the launch's size. False if the hardware
 * cannot have such a range. */
bool geometry_apply(const struct variant_key *key, const struct tuning *tuning,
                    const struct device_info *device, struct range *range);

/* Whether a key from outside this process can be used with the kernel and these settings. */
bool key_suits(const struct variant_key *key, const struct kernel_signature *kernel,
               unsigned allowed);

/* Of two keys that hold, the one with the higher rank assumes more. Values aside, keys that hold
 * and have the `shape_rank` of the launch's facts assume all of them. */
unsigned key_rank(const struct variant_key *key);
unsigned key_shape_rank(const struct variant_key *key);

bool key_folds_whole(const struct variant_key *key, const struct kernel_signature *kernel,
                     unsigned arg);

/* Returns a number, never 0, that tells keys with different formats or samplers apart. */
uint64_t key_image_digest(const struct variant_key *key);
void key_drop_images(struct variant_key *key);

/* This builds in `out`. */
void key_without_values(const struct variant_key *key, struct buffer *out);
