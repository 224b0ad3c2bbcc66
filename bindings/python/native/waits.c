/* Lets a call wait in the library without the GIL, and still run Python's signal handlers. */
#include "native.h"

/* The library calls this while it waits. Python runs handlers only on its main thread. */
static int run_signal_handlers(void *context)
{
    library_wait *wait = context;
    PyEval_RestoreThread(wait->thread);
    int has_raised = PyErr_CheckSignals() != 0;
    wait->thread = PyEval_SaveThread();
    return has_raised;
}

void begin_wait(library_wait *wait)
{
    wait->thread = PyEval_SaveThread();
    /* If there is no memory for this, the handlers run when the wait is over. */
    srload_thread_set_interrupt(run_signal_handlers, wait, NULL);
}

bool end_wait(library_wait *wait, srload_status status, srload_error *error)
{
    srload_thread_set_interrupt(NULL, NULL, NULL);
    PyEval_RestoreThread(wait->thread);

    /* A handler that is still due would raise over the library's error, and so hide it. */
    if (PyErr_Occurred() != NULL || (status != SRLOAD_OK && PyErr_CheckSignals() != 0)) {
        srload_error_free(error);
        return false;
    }
    return succeeded(status, error);
}
