#include "cli/progress.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/terminal.h"

enum { REFRESH_MS = 100, BAR_WIDTH = 30, USUAL_COLUMNS = 80 };

static int columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                       : USUAL_COLUMNS;
}

/* The mean time of a job. The first picture's time includes starting the device and loading, so it
 * is left out once a second picture is done. */
static double ms_per_job(const mv_progress *progress, double now) {
    int done = progress->by_status[MV_JOB_DONE];
    return done > 1 ? (now - progress->first_done_ms) / (done - 1) : now - progress->start_ms;
}

static void print_pace(FILE *to, const mv_progress *progress, double now) {
    double ms = ms_per_job(progress, now);
    fprintf(to, ms < 1000 ? "  %.1f/s" : "  %.1f s each", ms < 1000 ? 1000 / ms : ms / 1000);
    if (progress->total <= progress->ended)
        return;
    long left = lround(ceil(ms * (progress->total - progress->ended) / 1000));
    if (left >= 3600)
        fprintf(to, "  %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);
    else
        fprintf(to, "  %ld:%02ld left", left / 60, left % 60);
}

static void show_bar(mv_progress *progress, double now) {
    char line[160] = "";
    FILE *to = fmemopen(line, sizeof line - 1, "w");
    if (!to)
        return;
    int width = columns();
    if (progress->total) {
        int cells = width >= USUAL_COLUMNS ? BAR_WIDTH : width / 5;
        fputc('[', to);
        for (int cell = 1; cell <= cells; cell++)
            fputc((long)cell * progress->total <= (long)progress->ended * cells ? '#' : '-', to);
        fprintf(to, "] %d/%d", progress->ended, progress->total);
    } else {
        fprintf(to, "%d so far", progress->ended);
    }
    if (progress->by_status[MV_JOB_DONE])
        print_pace(to, progress, now);
    if (progress->by_status[MV_JOB_FAILED])
        fprintf(to, "  %d failed", progress->by_status[MV_JOB_FAILED]);
    fclose(to);
    if (width < (int)sizeof line) /* a line that wraps cannot be erased */
        line[width - 1] = '\0';
    mv_show_status(line);
    progress->shown_ms = now;
}

void mv_progress_start(mv_progress *progress, int total, bool is_shown) {
    const char *terminal = getenv("TERM");
    *progress = (mv_progress){
        .total = total,
        .is_shown = is_shown,
        .is_bar = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .start_ms = mv_now_ms(),
    };
    if (is_shown && progress->is_bar)
        show_bar(progress, 0);
}

void mv_progress_add(mv_progress *progress, const mv_job *job) {
    double now = mv_now_ms();
    progress->ended++;
    if (++progress->by_status[job->status] == 1 && job->status == MV_JOB_DONE)
        progress->first_done_ms = now;
    if (!progress->is_shown)
        return;
    if (progress->is_bar) {
        /* When jobs come through a pipe, the next may be long in coming, so the bar is always
         * redrawn. */
        if (!progress->total || now == progress->first_done_ms ||
            now - progress->shown_ms >= REFRESH_MS)
            show_bar(progress, now);
        return;
    }
    char total[16] = "";
    if (progress->total)
        snprintf(total, sizeof total, "/%d", progress->total);
    const char *name = job->output ? job->output : job->input;
    mv_print_line(stderr, "[%d%s] %s%s%s", progress->ended, total, mv_job_status_names[job->status],
                  name ? " " : "", name ? name : "");
}

void mv_progress_end(const mv_progress *progress) {
    mv_show_status("");
    const int *count = progress->by_status;
    int dropped = progress->total - progress->ended;
    bool is_mixed = count[MV_JOB_FAILED] && count[MV_JOB_FAILED] < progress->ended;
    if (!progress->is_shown && !is_mixed)
        return;
    char rest[48] = "";
    if (dropped > 0)
        snprintf(rest, sizeof rest, ", %d not tried", dropped);
    mv_print_line(stderr, "%d done, %d skipped, %d failed%s in %.1f s", count[MV_JOB_DONE],
                  count[MV_JOB_SKIPPED], count[MV_JOB_FAILED], rest,
                  (mv_now_ms() - progress->start_ms) / 1000);
}

void mv_show_reading(size_t done, size_t total) {
    enum { STEPS = 100 };
    char line[BAR_WIDTH + 32] = "";
    if (total && done * STEPS / total == (done - 1) * STEPS / total)
        return;
    int cells = columns() >= USUAL_COLUMNS ? BAR_WIDTH : columns() / 5;
    if (total) {
        char bar[BAR_WIDTH + 1] = "";
        memset(bar, '-', (size_t)cells);
        memset(bar, '#', done * (size_t)cells / total);
        snprintf(line, sizeof line, "reading [%s] %zu%%", bar, done * STEPS / total);
    }
    mv_show_status(line);
}
