/* The image formats of the built-in library, which are those of every driver that has images. */
#pragma once

#include "devices/device.h"
#include "devices/image_descriptor.h"

/* Adds the formats, and the width of an image of a buffer, which follows from `max_allocation`. */
void image_complete_limits(struct device_info *info);
/* All the limits, for a device that keeps images in ordinary memory. Needs `max_allocation` too. */
void image_set_plain_limits(struct device_info *info);

/* Fills in all but where the pixels are. The format is one of those listed. */
struct image_descriptor image_describe(const struct image_layout *layout);
