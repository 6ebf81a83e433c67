#include "batch/picture_page.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/output.h"
#include "base/relative_path.h"
#include "base/text.h"
#include "batch/markup.h"
#include "guess/guess.h"

typedef struct mv_listed_picture {
    mv_page_entry entry; /* it owns the texts, except for the badge */
    bool has_file;       /* the entry's name is that of a picture */
} listed_picture;

bool mv_picture_page_add(mv_picture_page *page, const mv_job *job, mv_error *error) {
    if (!mv_reserve(&page->pictures, &page->capacity, page->count + 1, sizeof *page->pictures,
                    error))
        return false;
    bool has_failed = job->status == MV_JOB_FAILED, is_doubtful = false;
    bool has_name = job->output && !job->is_to_stream;
    for (size_t i = 0; i < job->remarks.count; i++)
        is_doubtful |= !mv_is_remark_on_kinds(job->remarks.texts[i]);
    listed_picture *added = &page->pictures[page->count++];
    *added = (listed_picture){
        {has_failed    ? MV_ENTRY_FAILED
         : is_doubtful ? MV_ENTRY_DOUBTFUL
                       : MV_ENTRY_GOOD,
         is_doubtful && !has_failed ? "remarks" : mv_job_status_names[job->status],
         has_name ? mv_format(error, "%s", job->output) : mv_format(error, "job %d", job->index),
         has_failed ? mv_format(error, "%s", job->error.message) : NULL,
         job->remarks.count ? mv_remarks_text(&job->remarks, error) : NULL},
        has_name && !has_failed};
    if (!page->size[0])
        memcpy(page->size, job->size, sizeof page->size);
    return added->entry.name && (!has_failed || added->entry.message) &&
           (!job->remarks.count || added->entry.remarks);
}

static const char style[] =
    "main { display: grid; gap: 0 1em;\n"
    "  grid-template-columns: repeat(auto-fill, minmax(min(100%, var(--width)), 1fr)) }\n"
    "section { content-visibility: auto; contain-intrinsic-size: auto 18em; min-width: 0 }\n"
    "section.failed { grid-column: 1 / -1; contain-intrinsic-size: auto 4em }\n"
    "section.passed pre { opacity: .65; font-size: .8em }\n"
    "section img { aspect-ratio: auto var(--aspect); margin-top: .4em }\n"
    "dialog { box-sizing: border-box; border: 0; width: 100vw; height: 100vh;\n"
    "  max-width: none; max-height: none }\n"
    "dialog img { max-height: 85vh; object-fit: contain; background: none }\n"
    "dialog section { content-visibility: visible; border: 0 }\n";

static const char viewer[] =
    "</main>\n<dialog></dialog>\n<script>\n"
    "const links = [...document.querySelectorAll('main a')];\n"
    "const viewer = document.querySelector('dialog');\n"
    "let shown = 0;\n"
    "function show(index) {\n"
    "  shown = Math.max(0, Math.min(index, links.length - 1));\n"
    "  const entry = links[shown].closest('section');\n"
    "  viewer.replaceChildren(`${shown + 1} of ${links.length}`, entry.cloneNode(true));\n"
    "  if (!viewer.open) viewer.showModal();\n"
    "  entry.scrollIntoView({block: 'center'});\n"
    "}\n"
    "addEventListener('click', event => {\n"
    "  const index = links.indexOf(event.target.closest('a'));\n"
    "  if (event.ctrlKey || event.metaKey || (index < 0 && !viewer.open)) return;\n"
    "  event.preventDefault();\n"
    "  if (viewer.open) viewer.close(); else show(index);\n"
    "});\n"
    "addEventListener('keydown', event => {\n"
    "  const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];\n"
    "  if (step && links.length && !event.altKey) show(viewer.open ? shown + step : shown);\n"
    "});\n"
    "</script>\n</html>\n";

static void put_url(FILE *to, const char *attribute, const char *path) {
    fprintf(to, " %s=\"", attribute);
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        fprintf(to, (isascii(*c) && isalnum(*c)) || strchr("/._-", *c) ? "%c" : "%%%02X", *c);
    fputc('"', to);
}

static bool put_picture(FILE *to, const char *output, const char *folder, mv_error *error) {
    char *absolute = mv_absolute_path(output, "", error),
         *path = absolute ? mv_relative_path(absolute, folder, error) : NULL;
    bool ok = path != NULL;
    if (ok) {
        fputs("<a", to);
        put_url(to, "href", path);
        fputs("><img loading=\"lazy\"", to);
        mv_put_attribute(to, "alt", output);
        put_url(to, "src", path);
        fputs("></a>\n", to);
    }
    free(path);
    free(absolute);
    return ok;
}

static bool put_page(FILE *to, const mv_picture_page *page, const char *title, const char *folder,
                     mv_error *error) {
    size_t counts[MV_ENTRY_GOOD + 1] = {0};
    for (size_t i = 0; i < page->count; i++)
        counts[page->pictures[i].entry.grade]++;
    char summary[128];
    snprintf(summary, sizeof summary, "%zu job%s: %zu failed, %zu with remarks", page->count,
             page->count == 1 ? "" : "s", counts[MV_ENTRY_FAILED], counts[MV_ENTRY_DOUBTFUL]);
    mv_begin_page(to, "mvrender", title, summary, style);
    double aspect = page->size[0] ? page->size[0] / (double)page->size[1] : 1;
    fprintf(to,
            "<p>Click a picture to enlarge it. The arrow keys leaf through them, and Esc goes "
            "back.</p>\n<main style=\"--aspect: %.4f; --width: %.0fem\">\n",
            aspect, mv_clamp(18 * aspect, 12, 100));
    bool ok = true;
    for (int grade = 0; grade <= MV_ENTRY_GOOD; grade++) {
        for (const listed_picture *one = page->pictures; ok && one < page->pictures + page->count;
             one++) {
            if ((int)one->entry.grade != grade)
                continue;
            mv_begin_entry(to, &one->entry);
            ok = !one->has_file || put_picture(to, one->entry.name, folder, error);
            mv_end_entry(to);
        }
    }
    fputs(viewer, to);
    return ok;
}

bool mv_picture_page_write(const mv_picture_page *page, mv_file_guard *guard, const char *title,
                           const char *path, mv_error *error) {
    mv_output output;
    if (!mv_output_open(guard, &output, path, &mv_html_output, error))
        return false;
    char folder[PATH_MAX],
        *beside = mv_path_beside(mv_output_is_stream(path) ? "" : path, ".", error);
    bool ok = beside &&
              (realpath(beside, folder) || mv_fail_errno(error, errno, "cannot find %s", beside)) &&
              put_page(output.stream, page, title, folder, error);
    free(beside);
    if (!ok)
        mv_output_discard(&output);
    return ok && mv_output_commit(&output, error);
}

void mv_picture_page_release(mv_picture_page *page) {
    for (size_t i = 0; i < page->count; i++) {
        free((char *)page->pictures[i].entry.name);
        free((char *)page->pictures[i].entry.message);
        free((char *)page->pictures[i].entry.remarks);
    }
    free(page->pictures);
}
