/* The thread that calls event callbacks, in the order in which they fell due, with no lock held. */
#pragma once

#include "intercept/event.h"

struct callback {
    struct list link;
    cl_event event; /* retained */
    cl_int status;  /* the one to wait for, then the one to report */
    event_function function;
    void *data;
};

/* Starts the thread if need be. */
bool callbacks_prepare(void);
/* Takes the callback over. */
void callback_post(struct callback *callback);
