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

size_t utf8_columns(uint32_t point) {
    static const uint32_t ranges[][3] = {
        {0x300, 0x36F, 0},   {0x1100, 0x115F, 2}, {0x1AB0, 0x1AFF, 0},  {0x1DC0, 0x1DFF, 0}, {0x20D0, 0x20FF, 0},
        {0x2705, 0x2705, 2}, {0x274C, 0x274C, 2}, {0x2E80, 0x3098, 2},  {0x3099, 0x309A, 0}, {0x309B, 0xA4CF, 2},
        {0xAC00, 0xD7A3, 2}, {0xF900, 0xFAFF, 2}, {0xFE00, 0xFE0F, 0},  {0xFE20, 0xFE2F, 0}, {0xFE30, 0xFE6F, 2},
        {0xFF01, 0xFF60, 2}, {0xFFE0, 0xFFE6, 2}, {0x1F300, 0x3FFFD, 2}};
    for (size_t i = 0; i < COUNT_OF(ranges) && point >= ranges[i][0]; i++) {
        if (point <= ranges[i][1])
            return ranges[i][2];
    }
    return 1;
}

bool utf8_is_hidden(uint32_t point) {
    static const uint32_t ranges[][2] = {{0, 0x1F},        {0x7F, 0xA0},     {0xAD, 0xAD},     {0x61C, 0x61C},
                                         {0x1680, 0x1680}, {0x2000, 0x200F}, {0x2028, 0x202F}, {0x205F, 0x206F},
                                         {0x3000, 0x3000}, {0xFEFF, 0xFEFF}, {0xFFFE, 0xFFFF}};
    for (size_t i = 0; i < COUNT_OF(ranges) && point >= ranges[i][0]; i++) {
        if (point <= ranges[i][1])
            return true;
    }
    return false;
}
