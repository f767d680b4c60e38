/* The channel from the library to a compiler process: a packet socket that carries descriptors.
 *
 * A packet is one job: a memory file with the encoded job, a socket for the reply, and the claim on
 * its cache entry. So sending never waits for the compiler, jobs outlive the application that sent
 * them, and a compiler's death shows as the end of every reply that it owed. */
#pragma once

#include "base/bytes.h"

enum {
    CHANNEL_FD = 3 /* where a compiler process finds its end */
};

struct packet {
    int job, reply;
    int claim; /* negative if there is none */
};

/* The sender keeps, and closes, its own descriptors. */
bool channel_send(int channel, const struct packet *packet);
/* False once the other end is closed and all packets are read. */
bool channel_receive(int channel, struct packet *packet);

void reply_send(int reply, struct bytes result);
/* False if the compiler ended before the whole result was sent. */
bool reply_receive(int reply, struct buffer *result);
