#include "compiler/passes/specialize/specialize.h"

const struct pass fact_passes[] = {
    {"assume-group-size", .run = assume_group_size, .assumes = SPEC_BIT(SPEC_GROUP_SIZE)},
    {"assume-zero-offset", .run = assume_zero_offset, .assumes = SPEC_BIT(SPEC_ZERO_OFFSET)},
    {"assume-ids32", .run = assume_ids32, .assumes = SPEC_BIT(SPEC_IDS32)},
    {"assume-global-size", .run = assume_global_size, .assumes = SPEC_BIT(SPEC_GLOBAL_SIZE)},
    {"assume-local-sizes", .run = assume_local_sizes, .assumes = SPEC_BIT(SPEC_LOCAL_SIZES)},
    {"assume-alignment", .run = assume_alignment, .assumes = SPEC_BIT(SPEC_ALIGNMENT)},
    {"assume-no-alias", .run = assume_no_alias, .assumes = SPEC_BIT(SPEC_NO_ALIAS)},
    {"mark-read-only", .run = mark_read_only, .assumes = SPEC_BIT(SPEC_READ_ONLY)},
    {"fold-images", .run = fold_images, .assumes = SPEC_BIT(SPEC_IMAGES)},
    {"fold-values", .run = fold_values, .assumes = SPEC_BIT(SPEC_VALUES)},
    {"fold-tables", .run = fold_tables},
    {0},
};
