#include "base/record.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are little-endian");

struct field_header {
    uint32_t tag, size;
};

static size_t padding_after(size_t size)
{
    return 8 - size % 8;
}

size_t record_open(struct buffer *out, uint32_t tag)
{
    buffer_append(out, &(struct field_header){tag, 0}, sizeof(struct field_header));
    return out->size;
}

void record_close(struct buffer *out, size_t opened)
{
    static const uint8_t zeros[8];
    size_t size = out->size - opened;
    out->failed |= size > UINT32_MAX;
    if (out->failed)
        return;
    memcpy(out->data + opened - sizeof(uint32_t), &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    buffer_append(out, zeros, padding_after(size));
}

void record_put(struct buffer *out, uint32_t tag, struct bytes contents)
{
    size_t opened = record_open(out, tag);
    buffer_append(out, contents.data, contents.size);
    record_close(out, opened);
}

void record_put_number(struct buffer *out, uint32_t tag, uint64_t number)
{
    record_put(out, tag, (struct bytes){(const uint8_t *)&number, sizeof number});
}

void record_put_string(struct buffer *out, uint32_t tag, const char *text)
{
    if (text)
        record_put(out, tag, bytes_of_string(text));
}

bool record_next(struct bytes *rest, uint32_t tag, struct bytes *contents)
{
    struct field_header header;
    while (rest->size >= sizeof header) {
        memcpy(&header, rest->data, sizeof header);
        const uint8_t *start = rest->data + sizeof header;
        size_t extent = sizeof header + header.size + padding_after(header.size);
        if (extent > rest->size || start[header.size] != 0)
            return false;
        rest->data += extent;
        rest->size -= extent;
        if (header.tag == tag) {
            *contents = (struct bytes){start, header.size};
            return true;
        }
    }
    return false;
}

size_t record_count(struct bytes record, uint32_t tag)
{
    size_t count = 0;
    for (struct bytes contents; record_next(&record, tag, &contents);)
        count++;
    return count;
}

struct bytes record_get(struct bytes record, uint32_t tag)
{
    struct bytes contents = {(const uint8_t *)"", 0};
    record_next(&record, tag, &contents);
    return contents;
}

bool record_get_exact(struct bytes record, uint32_t tag, void *out, size_t size)
{
    struct bytes contents = record_get(record, tag);
    if (contents.size != size)
        return false;
    memcpy(out, contents.data, size);
    return true;
}

uint64_t record_get_number(struct bytes record, uint32_t tag)
{
    uint64_t number = 0;
    record_get_exact(record, tag, &number, sizeof number);
    return number;
}

const char *record_get_string(struct bytes record, uint32_t tag)
{
    return (const char *)record_get(record, tag).data;
}
