/* Between a mock for a vendor's library and its card.
 *
 * The card is a process that runs kernels on the CPU. It shares the device's memory with the
 * mock, and nothing else: so the application has no LLVM or PoCL that a real one would not
 * have, and a kernel that faults takes only the card with it. Each request has one reply. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum {
    CARD_SOCKET_FD = 3,
    CARD_MEMORY_FD = 4, /* to be mapped at the address in the card's only argument */
    CARD_MAX_ARGS = 4096,
    CARD_LOCAL_BYTES = 64 << 10,
    CARD_MAX_GROUP_ITEMS = 1024,
};

/* Far more than a card has, so that no address is used twice. */
#define CARD_ADDRESSES (UINT64_C(1) << 40)

enum card_order {
    CARD_LOAD_AMDGPU, /* a code object follows */
    CARD_LOAD_SPIRV,  /* a module follows */
    CARD_LAUNCH,      /* the arguments follow, each at its offset */
    CARD_UNLOAD,
};

struct card_request {
    enum card_order order;
    uint64_t program;
    uint32_t groups[3], group[3];
    uint32_t local_bytes; /* dynamic */
    bool flushes_subnormals;
    uint64_t size; /* of what follows */
};

/* A card_kernel follows the reply to a load. */
struct card_reply {
    char complaint[1024]; /* "" if all went well */
    uint64_t program;
};

enum card_arg_kind {
    CARD_ARG_VALUE,
    CARD_ARG_BUFFER,
    CARD_ARG_LOCAL, /* passed as its size, in 64 bits */
};

/* What the code says of itself. */
struct card_kernel {
    char name[64], target[96];
    uint32_t code_version;
    bool flushes_subnormals;
    bool walks_columns; /* waves are filled along the last dimension first, as a driver is free to
                           do */
    uint32_t required_group[3], max_group_items, wave_size;
    uint32_t local_bytes, private_bytes, registers;
    uint32_t arg_bytes, arg_count;
    struct card_arg {
        enum card_arg_kind kind;
        uint32_t offset, size;
    } args[CARD_MAX_ARGS];
};

static inline bool card_send(int socket, const void *data, size_t size)
{
    return !size || send(socket, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static inline bool card_receive(int socket, void *data, size_t size)
{
    return !size || recv(socket, data, size, MSG_WAITALL) == (ssize_t)size;
}
