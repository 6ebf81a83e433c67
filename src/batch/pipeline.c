/* Jobs pass in order through a ring of slots. The calling thread fills it; loaders, a drawer for
 * each device, and encoders move its slots on; whoever finishes the oldest reports it. One lock
 * guards the counters and stages. A slot's job belongs to the thread that works on it. */
#include "batch/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/memory.h"
#include "cpu/backend.h"

enum {
    SLOTS = 128,
    MOST_HANDS = MV_MAX_DEVICES, /* threads on one stage */
    MOST_ENCODERS = 32,
    LARGEST_COPY = 36 << 20, /* a larger picture is encoded as its strips come */
};

typedef enum { UNLOADED, LOADED, DRAWN, ENCODING, OVER } slot_stage;

typedef struct {
    uint8_t *rows;
    size_t capacity;
    bool is_taken;
} picture_copy;

typedef struct {
    mv_job job;
    size_t number; /* how many came before it */
    slot_stage stage;
    bool ends_run;
    mv_png_format format;
    picture_copy *copy;
} slot;

/* The threads of one stage. */
typedef struct {
    pthread_t threads[MOST_HANDS];
    int count, most, idle;
    pthread_cond_t wake;
    bool is_dismissed;
} crew;

typedef struct {
    mv_agenda *agenda;
    const mv_audience *audience;
    int threads;

    pthread_mutex_t lock;
    slot slots[SLOTS];
    size_t filled, next_to_load, next_to_draw, drawn, reported; /* counts of jobs */
    bool is_reporting, is_stopped;
    pthread_cond_t has_room;
    crew loaders, drawers, encoders;

    mv_device devices[MV_MAX_DEVICES];
    int engine_count, next_device;
    picture_copy copies[MOST_ENCODERS + MV_MAX_DEVICES];
    int copy_count;

    /* How many jobs may hold their volumes at once. It starts at one, and rises while drawers wait
     * and memory lasts. */
    size_t lead;
    bool is_starved;
    size_t largest_load; /* in bytes */
} pipeline;

static void lock(pipeline *line) {
    pthread_mutex_lock(&line->lock);
}

static void unlock(pipeline *line) {
    pthread_mutex_unlock(&line->lock);
}

static slot *slot_of(pipeline *line, size_t number) {
    return &line->slots[number % SLOTS];
}

static int smaller(int a, int b) {
    return a < b ? a : b;
}

/* The functions from here to `loader` are called with the lock held. */

static void rest(pipeline *line, crew *hands) {
    hands->idle++;
    pthread_cond_wait(&hands->wake, &line->lock);
    hands->idle--;
}

static bool hire(pipeline *line, crew *hands, void *(*work)(void *)) {
    if (hands->count == hands->most ||
        pthread_create(&hands->threads[hands->count], NULL, work, line))
        return false;
    hands->count++;
    return true;
}

/* Whoever takes up a job calls again if there is another, so that none is left waiting. */
static void call(pipeline *line, crew *hands, void *(*work)(void *)) {
    if (hands->idle || !hire(line, hands, work))
        pthread_cond_signal(&hands->wake);
}

static void *loader(void *argument);
static void *encoder(void *argument);

static bool may_load(const pipeline *line) {
    return line->next_to_load < line->filled && line->next_to_load - line->drawn < line->lead;
}

static void call_loader(pipeline *line) {
    if (may_load(line))
        call(line, &line->loaders, loader);
}

static slot *next_drawn(pipeline *line) {
    for (size_t number = line->reported; number < line->next_to_draw; number++)
        if (slot_of(line, number)->stage == DRAWN)
            return slot_of(line, number);
    return NULL;
}

static void call_encoder(pipeline *line) {
    if (next_drawn(line))
        call(line, &line->encoders, encoder);
}

static void end_job(pipeline *line, slot *ended) {
    ended->stage = OVER;
    if (ended->copy)
        ended->copy->is_taken = false;
    pthread_cond_broadcast(&line->drawers.wake);
    if (line->is_reporting)
        return;
    line->is_reporting = true;
    while (line->reported < line->filled && slot_of(line, line->reported)->stage == OVER) {
        slot *it = slot_of(line, line->reported);
        bool goes_on = !line->is_stopped;
        unlock(line);
        goes_on = goes_on && line->audience->finish(line->audience->context, &it->job);
        mv_job_release(&it->job);
        lock(line);
        line->is_stopped = !goes_on || it->ends_run;
        line->reported++;
        pthread_cond_signal(&line->has_room);
        pthread_cond_broadcast(&line->drawers.wake);
    }
    line->is_reporting = false;
}

/* After a load, with the memory that was available before and after it. */
static void adjust_lead(pipeline *line, size_t before, size_t after) {
    if (before > after && before - after > line->largest_load)
        line->largest_load = before - after;
    size_t devices = (size_t)line->drawers.count;
    if (after / 2 < line->largest_load * line->lead)
        line->lead -= line->lead > 1;
    else if (line->lead <= devices || line->is_starved)
        line->lead += line->lead < devices + (size_t)line->loaders.most;
    line->is_starved = false;
}

static void load(pipeline *line, mv_job *job) {
    /* Loads that run side by side share the cores. */
    int threads = line->threads / (line->loaders.count - line->loaders.idle);
    bool is_new = !job->series->options->turntable || line->lead <= (size_t)line->drawers.count ||
                  job->frame == 0;
    unlock(line);
    size_t before = is_new ? mv_available_bytes() : 0;
    if (!mv_job_load(job, threads))
        job->status = MV_JOB_FAILED;
    size_t after = is_new ? mv_available_bytes() : 0;
    lock(line);
    if (is_new)
        adjust_lead(line, before, after);
}

static void *loader(void *argument) {
    pipeline *line = argument;
    lock(line);
    while (!line->loaders.is_dismissed) {
        if (!may_load(line)) {
            rest(line, &line->loaders);
            continue;
        }
        slot *it = slot_of(line, line->next_to_load++);
        call_loader(line);
        if (it->job.status == MV_JOB_DUE && !line->is_stopped)
            load(line, &it->job);
        it->stage = LOADED;
        pthread_cond_broadcast(&line->drawers.wake);
    }
    unlock(line);
    return NULL;
}

/* Where the strips of a picture go: into a copy for an encoder, or straight into the file. */
typedef struct {
    pipeline *line;
    slot *it;
    bool copies;
    mv_png *png;
    size_t rows_taken;
    bool has_failed;
    double ms; /* spent here, which is not drawing */
} strip_sink;

static picture_copy *free_copy(pipeline *line) {
    for (int i = 0; i < line->copy_count; i++)
        if (!line->copies[i].is_taken)
            return &line->copies[i];
    return NULL;
}

/* A stream takes its pictures in order. The wait for that comes before the wait for a copy, or
 * later pictures could hold all the copies that an earlier one needs. */
static bool await_turn(strip_sink *sink) {
    pipeline *line = sink->line;
    slot *it = sink->it;
    lock(line);
    while ((it->job.is_to_stream && line->reported < it->number) ||
           (sink->copies && !(it->copy = free_copy(line))))
        pthread_cond_wait(&line->drawers.wake, &line->lock);
    if (it->copy)
        it->copy->is_taken = true;
    bool goes_on = !line->is_stopped;
    unlock(line);
    return goes_on;
}

static bool copy_strip(strip_sink *sink, const uint8_t *rows, int count, mv_error *error) {
    picture_copy *copy = sink->it->copy;
    size_t row_bytes = mv_png_row_bytes(&sink->it->format);
    if (!mv_reserve(&copy->rows, &copy->capacity, row_bytes * (size_t)sink->it->format.height, 1,
                    error))
        return false;
    memcpy(copy->rows + sink->rows_taken * row_bytes, rows, (size_t)count * row_bytes);
    return true;
}

static bool encode_strip(strip_sink *sink, const uint8_t *rows, int count, mv_error *error) {
    slot *it = sink->it;
    double start = mv_now_ms();
    if (!sink->png) /* no file until there are pixels for it */
        sink->png = mv_png_open(it->job.output, &it->format, sink->line->threads, error);
    bool ok = sink->png && mv_png_write_rows(sink->png, rows, count, error);
    if (ok && sink->rows_taken + (size_t)count == (size_t)it->format.height) {
        ok = mv_png_commit(sink->png, error);
        sink->png = NULL;
    }
    it->ends_run = !ok && it->job.is_to_stream && error->fault == MV_MACHINE_FAILED;
    it->job.encode_ms += mv_now_ms() - start;
    return ok;
}

static bool take_strip(void *context, const uint8_t *rows, int count, mv_error *error) {
    strip_sink *sink = context;
    double start = mv_now_ms();
    bool ok = (sink->rows_taken || await_turn(sink) || mv_fail_machine(error, "stopped")) &&
              (sink->copies ? copy_strip : encode_strip)(sink, rows, count, error);
    sink->rows_taken += (size_t)count;
    sink->has_failed = !ok;
    sink->ms += mv_now_ms() - start;
    return ok;
}

/* A picture's bands are encoded on all cores. A copy gains only where the drawer has other work
 * meanwhile, and that work or those bands leave cores free. */
static bool is_worth_copying(const pipeline *line, const slot *it, const mv_engine *engine) {
    if (line->audience->inspect)
        return true;
    bool fills_cores = engine->backend->kind == &mv_cpu_backend &&
                       mv_png_band_count(&it->format) >= (size_t)line->threads;
    return line->agenda->total != 1 && !fills_cores &&
           mv_png_row_bytes(&it->format) * (size_t)it->format.height <= LARGEST_COPY;
}

static bool draw(pipeline *line, slot *it, mv_device *device) {
    mv_job *job = &it->job;
    mv_production *work = mv_job_prepare(job, device);
    it->ends_run = device->engine.is_hopeless;
    if (!work)
        return false;
    it->format = mv_production_format(work);
    strip_sink sink = {line, it, .copies = is_worth_copying(line, it, &device->engine)};
    double start = mv_now_ms();
    bool ok = mv_production_draw(work, &device->engine, mv_job_azimuth(job), take_strip, &sink,
                                 &job->error);
    job->render_ms = mv_now_ms() - start - sink.ms;
    job->volumes = work->scene.volume_count;
    mv_png_discard(sink.png);
    if (!ok)
        return !sink.has_failed && mv_series_blame(job->series, job->frame, &job->error);
    job->backend = device->engine.backend->kind->name;
    job->engine = device->number;
    job->report = mv_engine_report(&device->engine);
    return true;
}

/* With the lock held. NULL once the drawers are dismissed. */
static slot *await_loaded(pipeline *line) {
    while (!line->drawers.is_dismissed) {
        bool is_next_here = line->next_to_draw < line->filled;
        if (is_next_here && slot_of(line, line->next_to_draw)->stage == LOADED)
            return slot_of(line, line->next_to_draw++);
        line->is_starved |= is_next_here;
        rest(line, &line->drawers);
    }
    return NULL;
}

static void *drawer(void *argument) {
    pipeline *line = argument;
    lock(line);
    mv_device *device = &line->devices[line->next_device++];
    for (slot *it; (it = await_loaded(line));) {
        bool is_due = it->job.status == MV_JOB_DUE && !line->is_stopped;
        unlock(line);
        bool is_drawn = is_due && draw(line, it, device);
        if (is_due)
            it->job.status = is_drawn ? MV_JOB_DONE : MV_JOB_FAILED;
        mv_job_unload(&it->job);
        lock(line);
        line->drawn++;
        call_loader(line);
        if (is_drawn && it->copy) {
            it->stage = DRAWN;
            call_encoder(line);
        } else {
            end_job(line, it);
        }
    }
    unlock(line);
    mv_engine_stop(&device->engine);
    return NULL;
}

static void encode(const pipeline *line, slot *it) {
    const mv_audience *audience = line->audience;
    mv_job *job = &it->job;
    double start = mv_now_ms();
    /* Files are encoded side by side, and a stream's pictures one at a time. */
    int threads = job->is_to_stream ? line->threads : 1;
    if (audience->inspect
            ? !audience->inspect(audience->context, job, &it->format, it->copy->rows, &job->error)
            : !mv_png_write(job->output, &it->format, it->copy->rows, threads, &job->error)) {
        job->status = MV_JOB_FAILED;
        it->ends_run = job->is_to_stream && job->error.fault == MV_MACHINE_FAILED;
    }
    job->encode_ms = mv_now_ms() - start;
}

static void *encoder(void *argument) {
    pipeline *line = argument;
    lock(line);
    while (!line->encoders.is_dismissed) {
        slot *it = next_drawn(line);
        if (!it) {
            rest(line, &line->encoders);
            continue;
        }
        it->stage = ENCODING;
        call_encoder(line);
        unlock(line);
        encode(line, it);
        lock(line);
        end_job(line, it);
    }
    unlock(line);
    return NULL;
}

/* Not before a job needs them: starting a GPU takes a while. */
static void start_engines(pipeline *line) {
    const mv_job_options *options = line->agenda->options;
    for (; line->engine_count < line->drawers.count; line->engine_count++) {
        mv_backend_options own = options->options;
        own.device = options->devices[line->engine_count];
        mv_device *device = &line->devices[line->engine_count];
        *device = (mv_device){.number = line->engine_count, .prepared_for = -1};
        mv_engine_start(&device->engine, options->backend, &own, options->note);
    }
}

static void fill(pipeline *line) {
    for (bool goes_on = true; goes_on;) {
        mv_job job;
        if (!mv_agenda_next(line->agenda, &job))
            return;
        if (job.status == MV_JOB_DUE)
            start_engines(line);
        lock(line);
        while (line->filled - line->reported == SLOTS)
            pthread_cond_wait(&line->has_room, &line->lock);
        *slot_of(line, line->filled) = (slot){job, .number = line->filled};
        line->filled++;
        call_loader(line);
        goes_on = !line->is_stopped;
        unlock(line);
    }
}

static void dismiss(pipeline *line, crew *hands) {
    lock(line);
    while (line->reported < line->filled)
        pthread_cond_wait(&line->has_room, &line->lock);
    hands->is_dismissed = true;
    pthread_cond_broadcast(&hands->wake);
    unlock(line);
    for (int i = 0; i < hands->count; i++)
        pthread_join(hands->threads[i], NULL);
}

/* A thread for each stage; more loaders and encoders are hired as they are needed. */
static bool hire_crews(pipeline *line, mv_error *error) {
    const mv_agenda *agenda = line->agenda;
    int devices = agenda->options->backend == MV_USE_CPU ? 1 : agenda->options->device_count;
    line->drawers.most = agenda->total ? smaller(devices, agenda->total) : devices;
    line->loaders.most = smaller(line->threads, MOST_HANDS);
    line->encoders.most = smaller(line->threads, MOST_ENCODERS);
    line->copy_count = line->encoders.most + line->drawers.most;
    bool may_copy = agenda->total != 1 || line->audience->inspect;
    lock(line);
    while (hire(line, &line->drawers, drawer))
        continue;
    bool ok = line->drawers.count && hire(line, &line->loaders, loader) &&
              (!may_copy || hire(line, &line->encoders, encoder));
    unlock(line);
    return ok || mv_fail_machine(error, "cannot start a thread; raise the limit on processes");
}

bool mv_pipeline_run(mv_agenda *agenda, const mv_audience *audience, mv_error *error) {
    pipeline *line = mv_alloc(1, sizeof *line, error);
    if (!line)
        return false;
    line->agenda = agenda;
    line->audience = audience;
    line->threads = agenda->options->options.threads;
    line->lead = 1;
    line->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    line->has_room = line->loaders.wake = line->drawers.wake = line->encoders.wake =
        (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    bool ok = hire_crews(line, error);
    if (ok)
        fill(line);
    dismiss(line, &line->loaders);
    dismiss(line, &line->encoders);
    dismiss(line, &line->drawers);
    for (int i = 0; i < line->copy_count; i++)
        free(line->copies[i].rows);
    free(line);
    return ok;
}
