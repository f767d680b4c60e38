#include "devices/stager.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/crew.h"
#include "base/processors.h"
#include "base/status.h"
#include "devices/copy.h"
#include "devices/fence.h"

enum {
    MAX_THREADS = 8,              /* these fill the bus */
    BYTES_PER_THREAD = 256 << 10, /* less does not repay waking one */
    RING_SLOTS = 64,
    MAX_TRANSFERS = 4,
    /* After this long without progress, helpers leave and the caller naps between its looks. */
    PATIENCE_NS = 1000000,
    NAP_NS = 100000,
};

/* A driver call takes as long as the bus needs for a small piece, so a transfer takes several. */
static const struct ring_kind {
    size_t piece_bytes; /* a power of two, so that no pixel is cut */
    size_t transfer_pieces;
    enum caching downloads;
} ring_kinds[] = {
    {128 << 10, 16, COPY_CACHED},
    /* For copies that go round it. A slot has left the processors' own caches when the device gets
     * to it again, but the ring takes long to pin. */
    {512 << 10, 8, COPY_PAST_CACHES},
};

struct stager {
    struct device *device;
    pthread_mutex_t lock;  /* held for the length of a copy */
    unsigned thread_limit; /* 0 until a copy needs it */
    struct stream *stream;
    struct device_mem *rings[COUNT_OF(ring_kinds)];
};

struct transfer {
    struct fence *fence;
    size_t end; /* the piece after its last */
};

/* Each piece is copied twice: between the application's memory and its slot by a thread, and over
 * the bus by the device. The counters are of pieces, from the first. */
struct job {
    struct stager *stager;
    const struct copy *copy;
    const struct ring_kind *kind;
    char *ring;
    size_t step[3], count[3]; /* the size of a piece, and their number, in each dimension */
    unsigned cut_dimension;   /* the first that a piece does not span */
    size_t pieces;

    atomic_size_t claimed;                 /* by threads */
    atomic_size_t last_copied[RING_SLOTS]; /* by a thread: the piece's index plus one */
    atomic_size_t transferred;             /* by the device */
    atomic_bool is_over;                   /* all are copied and transferred, or one has failed */
    atomic_bool is_driven;                 /* a lock for what follows, and for the driver */
    size_t copied, submitted;              /* by threads without a gap, and to the device */
    struct transfer transfers[MAX_TRANSFERS]; /* a queue */
    unsigned transfers_begun, transfers_ended;
    cl_int error;
};

struct stager *stager_create(struct device *device)
{
    struct stager *stager = malloc(sizeof *stager);
    if (stager)
        *stager = (struct stager){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    return stager;
}

void stager_destroy(struct stager *stager)
{
    for (size_t i = 0; stager && i < COUNT_OF(stager->rings); i++)
        if (stager->rings[i])
            stager->device->driver->mem_destroy(stager->rings[i]);
    if (stager && stager->stream)
        stager->device->driver->stream_destroy(stager->stream);
    free(stager);
}

/* ---- Pieces ---- */

/* A piece is whole slices if one fits, else whole rows if one fits, else part of a row. */
static void cut(struct job *job)
{
    const size_t *region = job->copy->region;
    size_t room = job->kind->piece_bytes;
    job->pieces = 1;
    for (unsigned d = 0; d < 3; d++) {
        job->step[d] = size_max(size_min(region[d], room), 1);
        job->count[d] = (region[d] + job->step[d] - 1) / job->step[d];
        room = job->count[d] == 1 ? room / job->step[d] : 0;
        if (job->pieces == 1)
            job->cut_dimension = d;
        job->pieces *= job->count[d];
    }
}

/* Returns the part of the copy that consists of `length` neighbours in the cut dimension. */
static struct copy part_of(const struct job *job, size_t first, size_t length)
{
    struct copy part = *job->copy;
    size_t at[3];
    for (unsigned d = 0; d < 3; d++) {
        at[d] = first % job->count[d] * job->step[d];
        part.region[d] =
            size_min(job->step[d] * (d == job->cut_dimension ? length : 1), part.region[d] - at[d]);
        first /= job->count[d];
    }
    part.from.offset += at[0] + at[1] * part.from.row_pitch + at[2] * part.from.slice_pitch;
    part.to.offset += at[0] + at[1] * part.to.row_pitch + at[2] * part.to.slice_pitch;
    return part;
}

/* Slots are as large as a piece, so that neighbours lie in the ring without a gap. */
static char *slot_of(const struct job *job, size_t piece)
{
    return job->ring + piece % RING_SLOTS * job->step[0] * job->step[1] * job->step[2];
}

static bool is_upload(const struct job *job)
{
    return job->copy->to.mem != NULL;
}

/* ---- The threads' half ---- */

/* Returns false if no piece has its slot free, or its bytes there. */
static bool copy_a_piece(struct job *job)
{
    size_t limit = size_min(job->transferred + (is_upload(job) ? RING_SLOTS : 0), job->pieces);
    size_t index = job->claimed;
    do {
        if (index >= limit)
            return false;
    } while (!atomic_compare_exchange_weak(&job->claimed, &index, index + 1));
    const struct copy piece = part_of(job, index, 1);
    if (is_upload(job))
        copy_pack(&piece, slot_of(job, index), COPY_PAST_CACHES);
    else
        copy_unpack(&piece, slot_of(job, index), job->kind->downloads);
    job->last_copied[index % RING_SLOTS] = index + 1;
    return true;
}

/* ---- The device's half ---- */

static struct transfer *oldest_transfer(struct job *job)
{
    bool has_any = job->transfers_ended != job->transfers_begun;
    return has_any ? &job->transfers[job->transfers_ended % MAX_TRANSFERS] : NULL;
}

static cl_int end_transfers(struct job *job)
{
    const struct driver *driver = job->stager->device->driver;
    for (struct transfer *transfer; (transfer = oldest_transfer(job)); job->transfers_ended++) {
        cl_int status = driver->fence_poll(transfer->fence);
        if (status != CL_COMPLETE)
            return status < 0 ? status : CL_SUCCESS;
        driver->fence_destroy(transfer->fence);
        job->transferred = transfer->end;
    }
    return CL_SUCCESS;
}

/* Returns how many pieces the next transfer takes. A download starts with short transfers, so that
 * the threads soon have work. */
static size_t next_length(const struct job *job)
{
    size_t first = job->submitted, line = job->count[job->cut_dimension];
    size_t end = is_upload(job) ? job->copied : size_min(job->copied + RING_SLOTS, 2 * first + 2);
    size_t adjacent = size_min(RING_SLOTS - first % RING_SLOTS, line - first % line);
    return size_min(size_min(end, job->pieces) - first,
                    size_min(adjacent, job->kind->transfer_pieces));
}

static cl_int begin_transfer(struct job *job, size_t length)
{
    struct stream *stream = job->stager->stream;
    const struct driver *driver = stream->device->driver;
    const struct copy part = part_of(job, job->submitted, length);
    const struct copy on_bus = copy_via(&part, slot_of(job, job->submitted));
    struct fence *fence;
    TRY(driver->fence_create(stream, false, &fence));
    cl_int err = driver->copy(stream, &on_bus, fence);
    if (err) {
        driver->fence_destroy(fence);
        return err;
    }
    job->submitted += length;
    job->transfers[job->transfers_begun++ % MAX_TRANSFERS] =
        (struct transfer){fence, job->submitted};
    return CL_SUCCESS;
}

/* Keeps the device busy, unless another thread is seeing to that. */
static void drive(struct job *job)
{
    if (job->is_driven || atomic_exchange(&job->is_driven, true))
        return;
    while (job->last_copied[job->copied % RING_SLOTS] == job->copied + 1)
        job->copied++;
    if (!job->error)
        job->error = end_transfers(job);
    while (!job->error && job->transfers_begun - job->transfers_ended < MAX_TRANSFERS &&
           next_length(job))
        job->error = begin_transfer(job, next_length(job));
    if (job->error || size_min(job->copied, job->transferred) == job->pieces)
        job->is_over = true;
    job->is_driven = false;
}

/* ---- A copy ---- */

/* Helpers leave once all pieces are claimed, and the caller sees the rest through. An idle helper
 * yields, since it may have been woken on a processor that another member needs. */
static void take_part(void *data, unsigned member)
{
    struct job *job = data;
    uint64_t progress = clock_now();
    while (!job->is_over && (member == 0 || job->claimed < job->pieces)) {
        drive(job);
        if (copy_a_piece(job)) {
            progress = clock_now();
            continue;
        }
        bool is_stalled = clock_now() - progress > PATIENCE_NS;
        if (member && is_stalled)
            return;
        if (member)
            sched_yield();
        else if (is_stalled)
            clock_sleep(NAP_NS);
    }
}

static unsigned threads_for(struct stager *stager, size_t size)
{
    if (size / BYTES_PER_THREAD < 2)
        return 1;
    if (!stager->thread_limit) {
        struct processors processors;
        processors_find("", &processors);
        stager->thread_limit = size_max(size_min((size_t)processors.capacity, MAX_THREADS), 1);
    }
    return size_min(size / BYTES_PER_THREAD, stager->thread_limit);
}

static cl_int copy_through_ring(struct job *job)
{
    cut(job);
    crew_run(threads_for(job->stager, copy_size(job->copy)), take_part, job);
    /* Only a failure leaves any. */
    for (struct transfer *transfer; (transfer = oldest_transfer(job)); job->transfers_ended++)
        fence_drain(&transfer->fence);
    return job->error;
}

/* Returns false if there is no pinned memory. */
static bool choose_ring(struct job *job)
{
    struct stager *stager = job->stager;
    bool is_huge = copy_size(job->copy) > RING_SLOTS * ring_kinds[1].piece_bytes;
    struct device_mem **ring = &stager->rings[is_huge];
    job->kind = &ring_kinds[is_huge];
    const struct mem_request request = {.size = RING_SLOTS * job->kind->piece_bytes,
                                        .host_visible = true};
    if (!*ring && stager->device->driver->mem_create(stager->device, &request, ring))
        return false;
    job->ring = (*ring)->host;
    return true;
}

cl_int stager_copy(struct stager *stager, const struct copy *copy)
{
    struct device *device = stager->device;
    struct job job = {.stager = stager, .copy = copy};
    pthread_mutex_lock(&stager->lock);
    cl_int err =
        stager->stream ? CL_SUCCESS : device->driver->stream_create(device, NULL, &stager->stream);
    if (!err && copy_size(copy) >= STAGED_COPY_MIN && choose_ring(&job))
        err = copy_through_ring(&job);
    else if (!err)
        err = copy_and_finish(stager->stream, copy);
    pthread_mutex_unlock(&stager->lock);
    return err;
}
