#include "base/log.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/options.h"

void log_message(enum log_level level, const char *format, ...)
{
    if ((unsigned)level > options()->log)
        return;
    int error = errno;
    struct buffer line = {0};
    va_list args;
    va_start(args, format);
    buffer_printf(&line, "tailorcl: %s: ", log_level_names[level]);
    buffer_vprintf(&line, format, args);
    buffer_append(&line, "\n", 1);
    va_end(args);
    /* One write, so that lines of several threads do not mix. */
    file_write_fd(STDERR_FILENO, buffer_bytes(&line));
    buffer_finish(&line);
    errno = error;
}
