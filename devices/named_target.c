#include "devices/named_target.h"

#include <string.h>

#include "devices/cuda/driver.h"
#include "devices/hip/driver.h"

enum {
    USUAL_GROUP_LIMIT = 1024,
    USUAL_COMPUTE_UNITS = 64,
};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool target_by_name(const char *name, struct target *target)
{
    const char *processor;
    if ((processor = after(name, "amdgcn:"))) {
        *target = hip_target(HIP_NEWEST_VERSION * HIP_VERSION_UNIT);
        hip_set_processor(target, processor);
    } else if ((processor = after(name, "nvptx:"))) {
        *target = cuda_target(0);
    } else if ((processor = after(name, "spirv64")) && !*processor) {
        *target = (struct target){.kind = TARGET_SPIRV,
                                  .library = "",
                                  .identity = "",
                                  .features = INTEL_FEATURES,
                                  .fused_multiply_add = true,
                                  .wave_sizes = 8 + 16 + 32};
    } else {
        return false;
    }
    target->processor = processor;
    target->max_group_items = USUAL_GROUP_LIMIT;
    target->compute_units = USUAL_COMPUTE_UNITS;
    return true;
}
