#include "image/text.h"

#include "base/linear.h"
#include "base/utf8.h"

enum { REPLACEMENT = 0xfffd, ELLIPSIS = 0x2026 };

#define LINE_PITCH 1.25 /* ems */

static uint32_t next_character(const char **text) {
    uint32_t character = mv_utf8_next_composed(text);
    if (character == MV_NOT_UTF8)
        return REPLACEMENT;
    return character < ' ' || character == 0x7f ? ' ' : character;
}

/* The pen position within a line of text. */
typedef struct {
    const mv_font *font;
    double size;
    int glyph;         /* the last glyph placed; 0 at the start of the line */
    double start, end; /* of that glyph's advance, in pixels from the start of the line */
} pen;

static void step(pen *at, uint32_t character) {
    int glyph = mv_font_index(at->font, character);
    at->start = at->end + (at->glyph ? at->size * mv_font_kerning(at->font, at->glyph, glyph) : 0);
    at->end = at->start + at->size * mv_font_advance(at->font, glyph);
    at->glyph = glyph;
}

typedef struct {
    const char *start, *end;
    const char *next; /* NULL after the last line */
    double width;
    bool is_truncated; /* the line ends in an ellipsis */
} line;

/* Returns as much of the text as fits in `room` pixels, and at least one character. */
static line fill_line(pen at, const char *text, double room, bool keeps_words) {
    line all = {.start = text, .end = text}, words = {0};
    while (*all.end && *all.end != '\n') {
        const char *after = all.end;
        uint32_t character = next_character(&after);
        if (keeps_words && character == ' ' && all.end > text)
            words = (line){text, all.end, after, .width = at.end};
        step(&at, character);
        if (at.end > room && all.end > text) {
            all.next = all.end;
            return words.start ? words : all;
        }
        all.end = after;
        all.width = at.end;
    }
    all.next = *all.end && all.end[1] ? all.end + 1 : NULL;
    return all;
}

/* Line `number`, counted from 1, which starts at `text`. */
static line line_at(const mv_font *font, const char *text, int number, const mv_text_style *style) {
    pen start = {font, .size = style->size}, ellipsis = start;
    double room = style->max_width > 0 ? style->max_width : INFINITY;
    line whole = fill_line(start, text, room, true);
    if (!whole.next || number != style->max_lines)
        return whole;
    step(&ellipsis, ELLIPSIS);
    line truncated = fill_line(start, text, room - ellipsis.end, false);
    return (line){truncated.start, truncated.end, NULL, truncated.width + ellipsis.end, true};
}

static double measure(const mv_font *font, const char *text, const mv_text_style *style,
                      int *lines) {
    double width = 0;
    for (*lines = 0; text;) {
        line one = line_at(font, text, ++*lines, style);
        width = mv_max(width, one.width);
        text = one.next;
    }
    return width;
}

double mv_text_width(const mv_font *font, const char *text, const mv_text_style *style) {
    int lines;
    return measure(font, text, style, &lines);
}

static void put_line(mv_canvas *canvas, line one, mv_point2 origin, const mv_text_style *style,
                     const mv_paint *paint) {
    pen at = {canvas->font, .size = style->size};
    for (const char *text = one.start; text < one.end || one.is_truncated;) {
        one.is_truncated &= text < one.end;
        step(&at, text < one.end ? next_character(&text) : ELLIPSIS);
        mv_point2 place = style->is_turned ? (mv_point2){origin.x, origin.y - at.start}
                                           : (mv_point2){origin.x + at.start, origin.y};
        mv_canvas_glyph(canvas, (mv_glyph){at.glyph, style->is_turned, style->size, place}, paint);
    }
    double up = MV_FONT_ASCENT * style->size, down = MV_FONT_DESCENT * style->size;
    mv_area area =
        style->is_turned ? (mv_area){-up, -one.width, down, 0} : (mv_area){0, -up, one.width, down};
    mv_canvas_extend(canvas, mv_area_moved(area, origin));
}

void mv_canvas_text(mv_canvas *canvas, const char *text, mv_point2 at, const mv_text_style *style,
                    const mv_paint *paint) {
    int lines;
    measure(canvas->font, text, style, &lines);
    double capital = MV_FONT_CAPITAL * style->size, pitch = LINE_PITCH * style->size;
    double first = capital - style->anchor.y * (capital + (lines - 1) * pitch);
    for (int number = 1; text; number++) {
        line one = line_at(canvas->font, text, number, style);
        double along = -style->anchor.x * one.width, across = first + (number - 1) * pitch;
        /* A baseline between two rows of pixels would blur. */
        mv_point2 origin = style->is_turned ? (mv_point2){round(at.x + across), at.y - along}
                                            : (mv_point2){at.x + along, round(at.y + across)};
        put_line(canvas, one, origin, style, paint);
        text = one.next;
    }
}
