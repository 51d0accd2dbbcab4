#include "base/utf8.h"

#include "base/arena.h"

size_t utf8_decode(const char *bytes, uint32_t *point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char lead = (unsigned char)bytes[0];
    *point = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xC0 || lead > 0xF4)
        return 0;
    const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    uint32_t value = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!utf8_continues(bytes[i]))
            return 0;
        value = value << 6 | ((unsigned char)bytes[i] & 0x3FU);
    }
    if (value < least[length] || value > 0x10FFFF || is_surrogate(value))
        return 0;
    *point = value;
    return length;
}

size_t utf8_encode(uint32_t point, char bytes[4]) {
    static const unsigned lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    const size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (char)(0x80 | (point & 0x3F));
    bytes[0] = (char)(lead[length] | point);
    return length;
}

size_t utf8_length(const char *bytes, size_t size) {
    size_t length = 0;
    for (size_t i = 0; i < size; i++)
        length += !utf8_continues(bytes[i]);
    return length;
}

bool utf8_is_hidden(uint32_t point) {
    static const uint32_t ranges[][2] = {{0, 0x1F},        {0x7F, 0xA0},     {0xAD, 0xAD},     {0x61C, 0x61C},
                                         {0x2000, 0x200F}, {0x2028, 0x202F}, {0x205F, 0x206F}, {0x3000, 0x3000},
                                         {0xFEFF, 0xFEFF}, {0xFFFE, 0xFFFF}};
    for (size_t i = 0; i < COUNT_OF(ranges) && point >= ranges[i][0]; i++) {
        if (point <= ranges[i][1])
            return true;
    }
    return false;
}
