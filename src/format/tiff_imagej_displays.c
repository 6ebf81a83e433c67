/* TIFF: the names, colours and display ranges of ImageJ's channels. */
#include <stdlib.h>

#include "base/binary.h"
#include "base/unicode.h"
#include "format/tiff.h"

enum { SIZES_TAG = 50838, METADATA_TAG = 50839 };
enum { MAX_CHANNELS = 1024, LUT_SIZE = 256, LONGEST_LABEL_BYTES = 512 };

/* The four-letter codes of the kinds of entries: "labl", "rang" and "luts". */
enum { LABELS = 0x6c61626c, RANGES = 0x72616e67, LUTS = 0x6c757473 };

/* The metadata is a run of entries, whose sizes are in a tag of their own. The first entry holds a
 * signature, and then the code and the number of entries of each kind, in their order. */
typedef struct {
    mv_bytes all;
    const uint32_t *sizes;
    uint32_t count;
    bool big_endian;
} metadata;

static metadata find_metadata(TIFF *tiff) {
    metadata found = {.big_endian = TIFFIsBigEndian(tiff)};
    uint32_t size;
    found.all.bytes = mv_tiff_private_tag(tiff, METADATA_TAG, TIFF_BYTE, &size);
    found.all.size = size;
    found.sizes = mv_tiff_private_tag(tiff, SIZES_TAG, TIFF_LONG, &found.count);
    size_t total = 0;
    for (uint32_t i = 0; found.sizes && i < found.count; i++)
        total += found.sizes[i];
    return found.all.bytes && total && total <= size ? found : (metadata){0};
}

/* The entries of one kind. */
static metadata entries_of(const metadata *whole, int32_t code) {
    size_t first = 1, count = 0;
    for (size_t at = 4; whole->count && !count && at + 8 <= whole->sizes[0]; at += 8) {
        size_t number = mv_uint32_at(whole->all.bytes + at + 4, whole->big_endian);
        *(mv_int32_at(whole->all.bytes + at, whole->big_endian) == code ? &count : &first) +=
            number;
    }
    if (first + count > whole->count)
        return (metadata){0};
    metadata part = {whole->all, whole->sizes + first, (uint32_t)count, whole->big_endian};
    for (size_t i = 0; i < first; i++)
        part.all = mv_bytes_after(part.all, whole->sizes[i]);
    return part;
}

/* The result is empty if there is no such entry. */
static mv_bytes entry_at(const metadata *entries, size_t index) {
    if (index >= entries->count)
        return (mv_bytes){0};
    const uint8_t *start = entries->all.bytes;
    for (size_t i = 0; i < index; i++)
        start += entries->sizes[i];
    return (mv_bytes){start, entries->sizes[index]};
}

/* Each page may have a label, in UTF-16. One that a channel's first two pages share is the
 * channel's name. */
static bool read_name(const metadata *labels, size_t channel, size_t channels, char **name,
                      mv_error *error) {
    mv_bytes label = entry_at(labels, channel), next = entry_at(labels, channel + channels);
    if (channels == 1 || !label.size || label.size > LONGEST_LABEL_BYTES ||
        label.size != next.size || memcmp(label.bytes, next.bytes, label.size) != 0)
        return true;
    uint8_t marked[2 + LONGEST_LABEL_BYTES] = {0xff, 0xff};
    marked[!labels->big_endian] = 0xfe; /* the byte order mark */
    memcpy(marked + 2, label.bytes, label.size);
    *name = mv_decode_unicode((mv_bytes){marked, 2 + label.size}, error);
    if (*name)
        (*name)[strcspn(*name, "\r\n")] = '\0';
    return *name || error->fault == MV_BAD_INPUT;
}

/* A table has the reds, then the greens, then the blues. Only one that rises evenly from black
 * stands for a single colour. */
static void set_color(mv_channel_display *display, const uint8_t *table) {
    enum { TOLERANCE = 16, MIDDLE = LUT_SIZE / 2 };
    bool is_even = true, is_black = true;
    for (int c = 0; c < 3; c++, table += LUT_SIZE) {
        int last = table[LUT_SIZE - 1];
        is_even &= table[0] < TOLERANCE && abs(table[MIDDLE] - last / 2) < TOLERANCE;
        is_black &= !last;
        display->color[c] = last / 255.0;
    }
    display->has_color = is_even && !is_black;
}

/* An image with one channel keeps its table as TIFF's palette. */
static void read_palette(TIFF *tiff, mv_channel_display *display) {
    uint16_t bits = 0, *palette[3];
    TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    if (bits != 8 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return;
    uint8_t table[3 * LUT_SIZE];
    for (size_t i = 0; i < sizeof table; i++)
        table[i] = (uint8_t)(palette[i / LUT_SIZE][i % LUT_SIZE] >> 8);
    set_color(display, table);
}

static void set_default_color(mv_channel_display *display, size_t channel) {
    enum { WHITE = 3 };
    static const double colors[][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 1, 1},
                                       {0, 1, 1}, {1, 0, 1}, {1, 1, 0}};
    memcpy(display->color, colors[channel < MV_COUNT(colors) ? channel : WHITE], sizeof *colors);
    display->has_color = true;
}

/* `ranges` holds two doubles for each channel. Like `usual`, they are stored values. */
static void set_range(mv_channel_display *display, const metadata *ranges, size_t channel,
                      const double usual[2], const mv_header *header) {
    mv_bytes list = entry_at(ranges, 0);
    bool is_listed = list.size >= 2 * sizeof(double) * (channel + 1);
    for (size_t i = 0; i < 2; i++) {
        double stored = is_listed ? mv_float64_at(list.bytes + sizeof(double) * (2 * channel + i),
                                                  ranges->big_endian)
                                  : usual[i];
        display->range[header->slope < 0 ? 1 - i : i] = header->slope * stored + header->intercept;
    }
    display->has_range = display->range[0] < display->range[1];
}

bool mv_tiff_read_imagej_displays(TIFF *tiff, double channels, const double range[2],
                                  bool is_colored, mv_header *header, mv_error *error) {
    const metadata whole = find_metadata(tiff), labels = entries_of(&whole, LABELS),
                   ranges = entries_of(&whole, RANGES), tables = entries_of(&whole, LUTS);
    size_t count = channels >= 1 && channels <= MAX_CHANNELS ? (size_t)channels : 0;
    bool ok = true;
    for (size_t c = 0; ok && c < count; c++) {
        mv_channel_display display = {0};
        mv_bytes table = entry_at(&tables, c);
        if (table.size == (size_t)3 * LUT_SIZE)
            set_color(&display, table.bytes);
        else if (is_colored)
            set_default_color(&display, c);
        else if (count == 1)
            read_palette(tiff, &display);
        set_range(&display, &ranges, c, range, header);
        ok = read_name(&labels, c, count, &display.name, error) &&
             ((count == 1 && !display.has_color && !display.has_range) ||
              mv_header_add_display(header, display, error));
        free(display.name);
    }
    return ok;
}
