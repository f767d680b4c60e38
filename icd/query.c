#include "icd/query.h"

#include <stdio.h>
#include <string.h>

#include "icd/command_buffer.h"

cl_int answer(struct query query, const void *data, size_t size)
{
    if (query.value && query.capacity < size)
        return reject(CL_INVALID_VALUE, "the answer has %zu bytes, but there is room for %zu", size,
                      query.capacity);
    if (query.value && size)
        memcpy(query.value, data, size);
    if (query.size_ret)
        *query.size_ret = size;
    return CL_SUCCESS;
}

cl_int answer_string(struct query query, const char *text)
{
    return answer(query, text, strlen(text) + 1);
}

cl_int answer_bytes_and_finish(struct query query, struct buffer *bytes)
{
    cl_int err = bytes->failed ? CL_OUT_OF_HOST_MEMORY : answer(query, bytes->data, bytes->size);
    buffer_finish(bytes);
    return err;
}

cl_int answer_text_and_finish(struct query query, struct buffer *text)
{
    buffer_append(text, "", 1);
    return answer_bytes_and_finish(query, text);
}

cl_int answer_names(struct query query, const char *names, const char *prefix, cl_version version)
{
    struct buffer list = {0};
    for (const char *word = names; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        cl_name_version entry = {.version = version};
        snprintf(entry.name, sizeof entry.name, "%.*s", length, word);
        word += length;
        if (version && strcmp(entry.name, "cl_khr_integer_dot_product") == 0)
            entry.version = CL_MAKE_VERSION(2, 0, 0); /* it has the queries for acceleration */
        if (version && strcmp(entry.name, "cl_khr_command_buffer") == 0)
            entry.version = COMMAND_BUFFER_VERSION;
        if (version && strcmp(entry.name, "cl_intel_unified_shared_memory") == 0)
            entry.version = CL_MAKE_VERSION(1, 1, 0); /* a kernel may be given any pointer */
        if (strncmp(entry.name, prefix, strlen(prefix)) != 0)
            continue;
        if (version)
            buffer_append(&list, &entry, sizeof entry);
        else
            buffer_printf(&list, "%s%s", list.size ? " " : "", entry.name);
    }
    return version ? answer_bytes_and_finish(query, &list) : answer_text_and_finish(query, &list);
}
