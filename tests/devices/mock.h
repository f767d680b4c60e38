/* What the mocks for CUDA, HIP and Level Zero are built on. They are stricter than the real
 * libraries:
 *
 * - A call that breaks a rule of the interface, or relies on what it does not promise, ends the
 *   process with the reason.
 * - Work is done as late as the interface allows, so a missing wait reads old data.
 * - The host cannot reach device memory, new memory holds garbage, and no address is used twice.
 *
 * tests/devices/controls.h has what a test may ask of them. One lock guards all. */
#pragma once

#include "base/bytes.h"
#include "base/list.h"
#include "tests/devices/card/protocol.h"

#define EXPORT __attribute__((visibility("default")))

/* ---- Calls ---- */

/* Holds the lock until the function returns. */
#define LOCK() __attribute__((cleanup(mock_unlock), unused)) int lock_ = mock_lock(__func__)
int mock_lock(const char *call);
void mock_unlock(int *unused);

__attribute__((noreturn, format(printf, 1, 2))) void violation(const char *format, ...);
#define DEMAND(condition) ((condition) ? (void)0 : violation("not true: %s", #condition))

/* Whether this call is the one that a test has asked to fail. */
bool call_fails(void);
/* Adds one to a count that tests can read. */
void count(const char *name);
/* A variable of the environment, or else `otherwise`. */
const char *setting(const char *name, const char *otherwise);
int setting_number(const char *name, int otherwise);

/* ---- Handles ---- */

/* A kind is told by the address of its name. The memory is zeroed. */
void *handle_create(const char *kind, size_t size);
/* Returns the handle, which must be alive and of that kind. */
void *handle_check(const void *handle, const char *kind);
void handle_destroy(void *handle, const char *kind);

/* ---- Memory ---- */

enum {
    CARD_MEMORY_GIB = 6 /* enough for a buffer that 32 bits cannot span */
};

/* Each mock defines where its device's addresses begin. */
extern const uintptr_t memory_base;

enum memory_kind {
    MEMORY_FOREIGN, /* the application's own */
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_MANAGED, /* the host can use it too */
};

/* NULL if the card is full. */
void *memory_allocate(size_t size, enum memory_kind kind, int device);
void memory_free(void *address);
size_t memory_available(void);
/* For both, the range must lie within one live allocation, or outside the device's addresses. */
void memory_check(const void *address, size_t size);
enum memory_kind memory_kind_of(const void *address, size_t size);
/* Of the allocation that has the address. */
size_t memory_size_of(const void *address);
int memory_device_of(const void *address);
/* Whether the range lies within one allocation that is pinned or the card's own. */
bool memory_is_reachable(const void *address, size_t size, int device);

/* ---- The card ---- */

struct program {
    uint64_t id;
    unsigned card; /* which of the cards started so far has it */
    struct card_kernel kernel;
};

/* Code that the card refuses is a violation. */
void card_load(enum card_order order, struct bytes code, struct program *program);
void card_unload(const struct program *program);
/* Whether a kernel has faulted. From then on no work is done, until the card is replaced. */
bool card_is_lost(void);
void card_replace(void);

/* ---- Work ---- */

struct copy_work {
    char *to;
    const char *from;
    size_t width, rows, to_pitch, from_pitch;
};

/* A command that has been accepted, with all that it needs. */
struct mock_work {
    struct list link;
    void (*run)(struct mock_work *work); /* the mock may define its own kinds */
    void *data, *signal;                 /* for the mock */
    union {
        struct copy_work copy;
        struct {
            char *to;
            size_t size, period;
            uint8_t pattern[128];
        } fill;
        struct {
            const struct program *program;
            struct card_request request;
        } launch;
    };
    _Alignas(8) uint8_t args[];
};

/* These check what can be checked now, and their `run` checks again: memory may have been freed. */
struct mock_work *work_create(void (*run)(struct mock_work *work), size_t arg_bytes);
struct mock_work *work_copy(struct copy_work copy);
struct mock_work *work_fill(void *to, size_t size, const void *pattern, size_t period);
/* Whether to refuse a launch for want of resources, as MOCK_ONE_PROGRAM asks. */
bool launch_is_refused(const struct program *program);
/* `values` points to each argument. */
struct mock_work *work_launch(const struct program *program, const uint32_t groups[3],
                              const uint32_t group[3], uint32_t local_bytes, void *const *values);
