#include "base/read_options.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"

mv_block_source *mv_add_block_source(mv_block_sources *blocks, const char *neighbour,
                                     const char *name, mv_error *error) {
    if (blocks->count == MV_MAX_BLOCKS) {
        mv_error_set(error, MV_BAD_INPUT, "it has more than the limit of %d blocks", MV_MAX_BLOCKS);
        return NULL;
    }
    char *file =
        mv_reserve(&blocks->all, &blocks->capacity, blocks->count + 1, sizeof *blocks->all, error)
            ? mv_path_beside(neighbour, name, error)
            : NULL;
    if (!file)
        return NULL;
    blocks->all[blocks->count] =
        (mv_block_source){file, .placement.transform = mv_scaling(mv_vec_of(1, 1, 1))};
    return &blocks->all[blocks->count++];
}

void mv_block_sources_release(mv_block_sources *blocks) {
    for (size_t i = 0; i < blocks->count; i++)
        free(blocks->all[i].file);
    free(blocks->all);
    *blocks = (mv_block_sources){0};
}

static uint64_t hash_of_text(const char *text) {
    return text ? mv_hash_text(text) : 0;
}

static uint64_t hash_optional(uint64_t hash, const mv_optional_vec *vec) {
    return MV_HASH(MV_HASH(hash, vec->is_given), vec->value);
}

static uint64_t hash_file_options(uint64_t before, const mv_read_options *options) {
    const mv_raw_layout *raw = &options->raw;
    const uint64_t facts[] = {raw->size[0],
                              raw->size[1],
                              raw->size[2],
                              raw->type,
                              raw->big_endian,
                              raw->has_offset + raw->offset,
                              raw->channels,
                              options->has_series + options->series,
                              options->has_level + options->level,
                              options->wants_suv,
                              options->resamples_uneven,
                              hash_of_text(options->dataset),
                              hash_of_text(options->grid),
                              hash_of_text(options->pattern)};
    return MV_HASH(before, facts);
}

uint64_t mv_hash_read_options(uint64_t before, const mv_read_options *options) {
    uint64_t hash = hash_optional(hash_file_options(before, options), &options->block_spacing);
    for (size_t i = 0; i < options->blocks.count; i++) {
        const mv_block_source *block = &options->blocks.all[i];
        hash = hash_file_options(hash ^ mv_hash_text(block->file), &block->options);
        hash =
            hash_optional(hash_optional(hash, &block->placement.spacing), &block->placement.origin);
        hash = MV_HASH(MV_HASH(hash, block->placement.transform), options->unit_mm);
        hash = MV_HASH(MV_HASH(hash, block->crop.first), block->crop.end);
    }
    return hash;
}

void mv_read_options_release(mv_read_options *options) {
    free(options->dataset);
    free(options->grid);
    free(options->array);
    free(options->pattern);
    mv_block_sources_release(&options->blocks);
}
