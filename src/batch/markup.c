#include "batch/markup.h"

#include <string.h>

#include "base/utf8.h"

/* XML has no way to write most
 * control characters, U+FFFE and U+FFFF, or bytes that are not UTF-8, so these become U+FFFD. */
void mv_put_markup_text(FILE *to, const char *text) {
    while (text && *text) {
        const char *start = text;
        uint32_t character = mv_utf8_next(&text);
        if (strchr("<>&\"'\n\t", *start))
            fprintf(to, "&#%d;", *start);
        else if (character == MV_NOT_UTF8 || character < ' ' || (character | 1) == 0xffff)
            fputs("\ufffd", to);
        else
            fwrite(start, 1, (size_t)(text - start), to);
    }
}

void mv_put_attribute(FILE *to, const char *name, const char *text) {
    fprintf(to, " %s=\"", name);
    mv_put_markup_text(to, text);
    fputc('"', to);
}

static const char common_style[] =
    ":root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }\n"
    "body { margin: 1.5em auto; padding: 0 1em; max-width: 110em; overflow-wrap: anywhere }\n"
    "section { border-top: 1px solid #8886; padding: .6em 0 }\n"
    "h2 { font-size: 1em; margin: 0 }\n"
    "h2 span { color: #fff; background: #2a7a3b; border-radius: .3em; padding: .1em .5em }\n"
    ".failed h2 span { background: #b3261e }\n"
    ".doubtful h2 span { background: #8a6100 }\n"
    "pre { white-space: pre-wrap; margin: .5em 0 }\n"
    "img { width: 100%;\n"
    "  background: repeating-conic-gradient(#999 0 25%, #ccc 0 50%) 0 0 / 16px 16px }\n";

void mv_begin_page(FILE *to, const char *command, const char *title, const char *summary,
                   const char *style) {
    fprintf(to, MV_PAGE_START "%s%s</style>\n<title>%s: %s</title>\n<h1>", common_style, style,
            command, summary);
    mv_put_markup_text(to, title);
    fprintf(to, "</h1>\n<p>%s</p>\n", summary);
}

static void put_preformatted(FILE *to, const char *text) {
    if (!text)
        return;
    fputs("<pre>", to);
    mv_put_markup_text(to, text);
    fputs("</pre>\n", to);
}

void mv_begin_entry(FILE *to, const mv_page_entry *entry) {
    static const char *const classes[] = {"failed", "doubtful", "passed"};
    fprintf(to, "<section class=\"%s\">\n<h2><span>%s</span> ", classes[entry->grade],
            entry->badge);
    mv_put_markup_text(to, entry->name);
    fputs("</h2>\n", to);
    put_preformatted(to, entry->message);
    put_preformatted(to, entry->remarks);
}

void mv_end_entry(FILE *to) {
    fputs("</section>\n", to);
}
