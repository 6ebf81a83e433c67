#include "viewer/page.h"

#include "base/text.h"

#define PAGE_FILES(X)                                                                              \
    X(index, html, "text/html")                                                                    \
    X(style, css, "text/css")                                                                      \
    X(main, js, "text/javascript")                                                                 \
    X(scene, js, "text/javascript")                                                                \
    X(pictures, js, "text/javascript")                                                             \
    X(camera, js, "text/javascript")                                                               \
    X(volumes, js, "text/javascript")                                                              \
    X(curve, js, "text/javascript")                                                                \
    X(clip, js, "text/javascript")                                                                 \
    X(helpers, js, "text/javascript")

#define EMBED(stem, ending, type)                                                                  \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl mv_page_" #stem "\n"                                                           \
            ".hidden mv_page_" #stem "\n"                                                          \
            "mv_page_" #stem ": .incbin \"" MV_PAGE_FOLDER "/" #stem "." #ending "\"\n"            \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char mv_page_##stem[];
PAGE_FILES(EMBED)

#define ROW(stem, ending, type) {#stem "." #ending, type "; charset=utf-8", mv_page_##stem},

bool mv_find_page_file(const char *name, mv_page_file *file) {
    static const mv_page_file files[] = {PAGE_FILES(ROW)};
    int row = *name ? mv_names_find(MV_NAMES(files), name) : 0;
    if (row >= 0)
        *file = files[row];
    return row >= 0;
}
