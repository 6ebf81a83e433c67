#include "cpu/backend.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "cpu/isa.h"
#include "view/tiles.h"

/* Padding between the workers' scratch memory, against false sharing. */
enum { CACHE_LINE_FLOATS = 32 };

typedef struct {
    mv_backend base;
    mv_isa isa;
    mv_context context;
    mv_kernel_params params;
    mv_tiles tiles;
    struct {
        uint8_t *rows;
        size_t capacity;
    } framebuffers[MV_MAX_FRAMEBUFFERS];
    uint8_t *pixels; /* the rows of the framebuffer that is being drawn */
    mv_float4 *preview;
    float *scratch;
    size_t preview_capacity, scratch_capacity, scratch_per_worker;
} cpu_backend;

static mv_backend *create(const mv_backend_options *options, mv_error *error) {
    mv_isa isa;
    if (!mv_choose_isa(options->isa, &isa, error))
        return NULL;
    cpu_backend *cpu = mv_alloc(1, sizeof *cpu, error);
    if (!cpu)
        return NULL;
    *cpu = (cpu_backend){.base = {.kind = &mv_cpu_backend, .report.isa = isa.name},
                         .isa = isa,
                         .context = options->context};
    return &cpu->base;
}

/* A plan is already in the memory that the CPU draws from, so it serves as its own handle. */
static mv_backend_plan *load(mv_backend *backend, const mv_plan *plan, mv_error *error) {
    (void)backend, (void)error;
    return (mv_backend_plan *)plan;
}

static void unload(mv_backend *backend, mv_backend_plan *loaded) {
    (void)backend, (void)loaded;
}

static bool draw_tile(void *user, size_t tile, int worker, mv_error *error) {
    (void)error;
    const cpu_backend *cpu = user;
    cpu->isa.draw_tile(&cpu->params, (int)tile,
                       cpu->scratch + (size_t)worker * cpu->scratch_per_worker, cpu->pixels);
    return true;
}

/* Runs the first sweep of a fine picture, and sets the parameters up for the second. */
static bool draw_preview(cpu_backend *cpu, mv_error *error) {
    mv_kernel_params *params = &cpu->params;
    if (!mv_reserve(&cpu->preview, &cpu->preview_capacity,
                    (size_t)params->width * (size_t)mv_rect_side(params->region, 1),
                    sizeof *cpu->preview, error))
        return false;
    params->preview = cpu->preview;
    params->preview_rect = params->region;
    bool ok = mv_parallel_for(&cpu->context, cpu->tiles.count, draw_tile, cpu, error);
    params->antialiases = true;
    return ok;
}

static uint8_t *render(mv_backend *backend, mv_backend_plan *loaded, const mv_viewport *viewport,
                       mv_render_target target, mv_error *error) {
    (void)loaded;
    cpu_backend *cpu = (cpu_backend *)backend;
    cpu->params = viewport->params;
    cpu->params.region = target.strip;
    if (!mv_tiles_list(&cpu->tiles, &cpu->params, viewport->rects, viewport->layer_count, error))
        return NULL;
    cpu->scratch_per_worker = MV_SCRATCH_PER_ENTRY(viewport->params.flags, MV_WIDEST_PACKET) *
                                  mv_round_up(cpu->tiles.longest_list, MV_WIDEST_PACKET) +
                              CACHE_LINE_FLOATS;
    size_t bytes = mv_row_bytes(&viewport->params) * (size_t)mv_rect_side(target.strip, 1);
    if (!mv_reserve(&cpu->framebuffers[target.framebuffer].rows,
                    &cpu->framebuffers[target.framebuffer].capacity, bytes, 1, error))
        return NULL;
    cpu->pixels = cpu->framebuffers[target.framebuffer].rows;
    bool ok =
        mv_reserve(&cpu->scratch, &cpu->scratch_capacity,
                   (size_t)cpu->context.threads * cpu->scratch_per_worker, sizeof(float), error) &&
        (!(cpu->params.flags & MV_FINE) || draw_preview(cpu, error)) &&
        mv_parallel_for(&cpu->context, cpu->tiles.count, draw_tile, cpu, error);
    return ok ? cpu->pixels : NULL;
}

static void destroy(mv_backend *backend) {
    cpu_backend *cpu = (cpu_backend *)backend;

    mv_tiles_release(&cpu->tiles);
    for (int i = 0; i < MV_MAX_FRAMEBUFFERS; i++)
        free(cpu->framebuffers[i].rows);
    free(cpu->preview);
    free(cpu->scratch);
    free(cpu);
}

const mv_backend_kind mv_cpu_backend = {"cpu", create, load, render, unload, destroy};
