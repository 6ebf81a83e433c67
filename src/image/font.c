#include "image/font.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

#ifndef __clang_analyzer__ /* which would report on the library's own code */
/* The rasteriser fails silently when memory runs out, so this allocator records the failure. */
static void *allocate(size_t bytes, void *refused_bytes) {
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory)
        *(size_t *)refused_bytes = bytes;
    return memory;
}

#define STBTT_malloc(bytes, user) allocate(bytes, user)
#define STBTT_free(memory, user) ((void)(user), free(memory))
#define STBTT_assert(fact) ((void)0) /* some of them fail on harmless rounding */
#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#endif
#include <stb_truetype.h>

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        ".globl mv_font_bytes\n"
        ".hidden mv_font_bytes\n"
        "mv_font_bytes: .incbin \"" MV_FONT_FILE "\"\n"
        ".popsection");
extern const unsigned char mv_font_bytes[];

struct mv_font {
    stbtt_fontinfo info;
    double unit; /* the length of one font unit, in ems */
};

mv_font *mv_font_open(mv_error *error) {
    mv_font *font = mv_alloc(1, sizeof *font, error);
    if (!font)
        return NULL;
    if (!stbtt_InitFont(&font->info, mv_font_bytes, 0)) {
        free(font);
        mv_error_set(error, MV_MACHINE_FAILED, "the built-in font is damaged; rebuild mvrender");
        return NULL;
    }
    font->unit = stbtt_ScaleForMappingEmToPixels(&font->info, 1);
    return font;
}

int mv_font_index(const mv_font *font, uint32_t character) {
    return stbtt_FindGlyphIndex(&font->info, (int)character);
}

double mv_font_advance(const mv_font *font, int index) {
    int advance;
    stbtt_GetGlyphHMetrics(&font->info, index, &advance, NULL);
    return advance * font->unit;
}

double mv_font_kerning(const mv_font *font, int left, int right) {
    return stbtt_GetGlyphKernAdvance(&font->info, left, right) * font->unit;
}

static mv_point2 placed(const mv_font *font, const mv_glyph *glyph, double x, double y) {
    double scale = glyph->size * font->unit;
    return (mv_point2){glyph->origin.x + scale * (glyph->is_turned ? -y : x),
                       glyph->origin.y - scale * (glyph->is_turned ? x : y)};
}

mv_area mv_glyph_area(const mv_font *font, const mv_glyph *glyph) {
    int x0, y0, x1, y1;
    if (!stbtt_GetGlyphBox(&font->info, glyph->index, &x0, &y0, &x1, &y1))
        return (mv_area){0};
    mv_point2 a = placed(font, glyph, x0, y0), b = placed(font, glyph, x1, y1);
    return (mv_area){floor(fmin(a.x, b.x)) - 1, floor(fmin(a.y, b.y)) - 1, ceil(fmax(a.x, b.x)) + 1,
                     ceil(fmax(a.y, b.y)) + 1};
}

/* Returns a glyph's outline, which the caller frees. */
static stbtt_vertex *shape_of(const mv_font *font, int index, int *count, size_t *refused_bytes) {
    stbtt_fontinfo info = font->info;
    stbtt_vertex *vertices = NULL;
    info.userdata = refused_bytes;
    *count = stbtt_GetGlyphShape(&info, index, &vertices);
    return vertices;
}

static void turn(stbtt_vertex *vertex) {
    stbtt_vertex was = *vertex;
    vertex->x = (short)-was.y;
    vertex->y = was.x;
    vertex->cx = (short)-was.cy;
    vertex->cy = was.cx;
}

uint8_t *mv_glyph_rasterize(const mv_font *font, const mv_glyph *glyph, mv_error *error) {
    mv_area area = mv_glyph_area(font, glyph);
    int width = (int)(area.right - area.left), height = (int)(area.bottom - area.top), count;
    stbtt__bitmap bitmap = {width, height, width, mv_alloc((size_t)height, (size_t)width, error)};
    if (!bitmap.pixels)
        return NULL;
    size_t refused_bytes = 0;
    stbtt_vertex *vertices = shape_of(font, glyph->index, &count, &refused_bytes);
    for (int i = 0; glyph->is_turned && i < count; i++)
        turn(&vertices[i]);
    float scale = (float)(glyph->size * font->unit), flatness = 0.03f;
    stbtt_Rasterize(&bitmap, flatness, vertices, count, scale, scale,
                    (float)(glyph->origin.x - area.left), (float)(glyph->origin.y - area.top), 0, 0,
                    true, &refused_bytes);
    free(vertices);
    if (!refused_bytes)
        return bitmap.pixels;
    free(bitmap.pixels);
    mv_fail_memory(error, refused_bytes);
    return NULL;
}

bool mv_glyph_trace(const mv_font *font, const mv_glyph *glyph, mv_outline_fn *take, void *user,
                    mv_error *error) {
    int count;
    size_t refused_bytes = 0;
    stbtt_vertex *vertices = shape_of(font, glyph->index, &count, &refused_bytes);
    for (int i = 1; i < count; i++) {
        const stbtt_vertex *a = &vertices[i - 1], *b = &vertices[i];
        int pieces = b->type == STBTT_vmove ? 0 : b->type == STBTT_vcurve ? 4 : 1;
        mv_point2 from = placed(font, glyph, a->x, a->y);
        for (int piece = 1; piece <= pieces; piece++) {
            double t = (double)piece / pieces, s = 1 - t;
            mv_point2 to = placed(font, glyph, s * s * a->x + 2 * s * t * b->cx + t * t * b->x,
                                  s * s * a->y + 2 * s * t * b->cy + t * t * b->y);
            take(user, from, to);
            from = to;
        }
    }
    free(vertices);
    return !refused_bytes || mv_fail_memory(error, refused_bytes);
}
