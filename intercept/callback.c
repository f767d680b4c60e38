#include "intercept/callback.h"

#include <stdlib.h>

#include "base/thread.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static struct list due = {&due, &due};
static atomic_bool running;

static void *call_for_ever(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        while (list_empty(&due))
            pthread_cond_wait(&posted, &lock);
        struct callback *callback = CONTAINER_OF(list_take_first(&due), struct callback, link);
        pthread_mutex_unlock(&lock);

        callback->function(callback->event, callback->status, callback->data);
        object_release(callback->event);
        free(callback);
    }
    return unused;
}

bool callbacks_prepare(void)
{
    if (running)
        return true;
    pthread_mutex_lock(&lock);
    if (!running)
        running = thread_start("tailorcl-call", call_for_ever, NULL);
    pthread_mutex_unlock(&lock);
    return running;
}

void callback_post(struct callback *callback)
{
    pthread_mutex_lock(&lock);
    list_append(&due, &callback->link);
    pthread_cond_signal(&posted);
    pthread_mutex_unlock(&lock);
}
