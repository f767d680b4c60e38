#include "base/translator.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/self.h"

char *translator_path(enum translator which, unsigned depth)
{
    char *path = self_path(depth, which == TRANSLATOR_READER ? "libexec/tailorcl/spirv-reader"
                                                             : "libexec/tailorcl/spirv-writer");
    if (path && access(path, X_OK) == 0)
        return path;
    free(path);
    return NULL;
}

bool translator_is_installed(enum translator which)
{
    char *path = translator_path(which, 1);
    bool found = path != NULL;
    free(path);
    return found;
}
