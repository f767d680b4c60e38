#include "specialize/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union descriptors {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(struct packet))];
};

bool channel_send(int channel, const struct packet *packet)
{
    size_t size = packet->claim < 0 ? offsetof(struct packet, claim) : sizeof *packet;
    union descriptors control;
    memset(&control, 0, sizeof control);
    control.header.cmsg_len = CMSG_LEN(size);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), packet, size);
    struct msghdr message = {.msg_iov = &(struct iovec){"j", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_SPACE(size)};
    return TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL)) == 1;
}

bool channel_receive(int channel, struct packet *packet)
{
    char byte;
    union descriptors control;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC)) != 1)
        return false;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (!header || header->cmsg_type != SCM_RIGHTS ||
        header->cmsg_len < CMSG_LEN(offsetof(struct packet, claim)) ||
        header->cmsg_len > CMSG_LEN(sizeof *packet))
        return false;
    packet->claim = -1;
    memcpy(packet, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
    return true;
}

static bool send_all(int socket, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent =
            TEMP_FAILURE_RETRY(send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(recv(socket, (char *)data + done, size - done, 0));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

void reply_send(int reply, struct bytes result)
{
    uint64_t size = result.size;
    if (send_all(reply, &size, sizeof size))
        send_all(reply, result.data, result.size);
}

bool reply_receive(int reply, struct buffer *result)
{
    uint64_t size;
    if (!receive_all(reply, &size, sizeof size))
        return false;
    void *room = buffer_extend(result, size);
    if (room && receive_all(reply, room, size))
        return true;
    buffer_finish(result);
    return false;
}
