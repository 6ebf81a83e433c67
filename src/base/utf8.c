#include "base/utf8.h"

uint32_t mv_utf8_next(const char **text) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (*bytes < 0x80)
        return *bytes;
    if (*bytes < 0xc0 || *bytes > 0xf4)
        return MV_NOT_UTF8;
    int more = *bytes >= 0xf0 ? 3 : *bytes >= 0xe0 ? 2 : 1;
    uint32_t character = *bytes & 0x3fu >> more;
    for (int i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return MV_NOT_UTF8;
        character = character << 6 | (bytes[i] & 0x3fu);
    }
    if (character < least[more] || character > 0x10ffff || character >> 11 == 0xd800 >> 11)
        return MV_NOT_UTF8;
    *text += more;
    return character;
}
