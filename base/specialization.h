/* The specializations, each one name in TAILORCL_DISABLE. Stored keys hold these
 * bits, so new ones go at the end. */
#pragma once

/* constant, name, lowest level */
#define SPECIALIZATIONS(X)                \
    X(SPEC_GROUP_SIZE, "group_size", 1)   \
    X(SPEC_IDS32, "ids32", 1)             \
    X(SPEC_ZERO_OFFSET, "zero_offset", 1) \
    X(SPEC_LOCAL_SIZES, "local_sizes", 1) \
    X(SPEC_ALIGNMENT, "alignment", 1)     \
    X(SPEC_NO_ALIAS, "no_alias", 1)       \
    X(SPEC_READ_ONLY, "read_only", 1)     \
    X(SPEC_ACCUMULATE, "accumulate", 1)   \
    X(SPEC_VALUES, "values", 2)           \
    X(SPEC_GLOBAL_SIZE, "global_size", 2) \
    X(SPEC_VECTORIZE, "vectorize", 1)     \
    X(SPEC_PATTERNS, "patterns", 3)       \
    X(SPEC_TUNING, "tuning", 3)           \
    X(SPEC_IMAGES, "images", 1)           \
    X(SPEC_CHAINS, "chains", 1)           \
    X(SPEC_BATCHES, "batches", 3)         \
    X(SPEC_GRAPH, "graph", 3)             \
    X(SPEC_BRANCHES, "branches", 3)       \
    X(SPEC_FUSION, "fusion", 3)           \
    X(SPEC_DEPENDENT_LAUNCH, "dependent_launch", 3)

enum specialization {
#define CONSTANT(constant, name, level) constant,
    SPECIALIZATIONS(CONSTANT)
#undef CONSTANT
    SPEC_COUNT
};

#define SPEC_BIT(specialization) (1u << (specialization))

/* These are for sequences of launches. No key has them. */
#define BATCH_SPECS                                                            \
    (SPEC_BIT(SPEC_BATCHES) | SPEC_BIT(SPEC_GRAPH) | SPEC_BIT(SPEC_BRANCHES) | \
     SPEC_BIT(SPEC_FUSION) | SPEC_BIT(SPEC_DEPENDENT_LAUNCH))

enum {
    HIGHEST_LEVEL = 3
};

/* Ends with NULL. */
extern const char *const specialization_names[SPEC_COUNT + 1];

/* Returns the SPEC_BITs of the specializations that `level` allows. */
unsigned specializations_of_level(unsigned level);
