/* Warnings about volumes that can be drawn, but perhaps not as the user meant. Each is given once
 * for a file, however many of the scene's volumes name it. */
#include <stdlib.h>

#include "base/bounds.h"
#include "base/hash.h"
#include "base/memory.h"
#include "plan/assets.h"

/* The topics of the warnings. From ZEROS on, each of a file's first channels has its own
 * topic for the warning that it is empty. */
enum { HEADER, CHANNELS, MAGNITUDE, ALPHA, PLACE, ZEROS, MAX_TOPICS = 32 };

/* A volume gets a warning if it is this many times its own or the others' size away from them, or
 * if it differs from them in size by this factor. */
enum { FAR_IN_SIZES = 5, UNLIKE_IN_SIZE = 500 };

typedef struct {
    const mv_context *context;
    mv_hash_set given; /* the pairs of a dataset and a topic that have had their warning */
    bool ok;
    mv_error *error;
} asset_warner;

/* Whether the asset's file has yet to get its warning on this topic, which is then taken as given.
 */
static bool is_first(asset_warner *warner, const mv_asset *asset, int topic) {
    uintptr_t dataset = (uintptr_t)asset->dataset;
    uint64_t hash = MV_HASH(MV_HASH(0, dataset), topic);
    if (mv_hash_set_has(&warner->given, hash))
        return false;
    warner->ok = warner->ok && mv_hash_set_add(&warner->given, hash, warner->error);
    return warner->ok;
}

static void warn_of_pick(asset_warner *warner, const mv_asset *asset,
                         const mv_selection *selection) {
    const mv_dataset *dataset = asset->dataset;
    size_t volumes = mv_header_channels(&dataset->header);
    size_t used = asset->grid ? asset->grid_count : asset->mask ? asset->mask->count : volumes;
    if (asset->mode == MV_MODE_RGB)
        used = mv_pickable_channels(&dataset->header);
    if (volumes > used && !selection->has_channel && !selection->has_time &&
        is_first(warner, asset, CHANNELS))
        mv_warn(warner->context,
                "%s: holds %zu volumes; where a scene gives no \"channel\" or \"time\", the "
                "first (0) is drawn",
                asset->path, volumes);
    if (asset->has_unused_alpha && is_first(warner, asset, ALPHA))
        mv_warn(warner->context, "%s: its alpha is 0 throughout, and so is taken to be unused",
                asset->path);
    if (asset->pick.is_magnitude && !selection->has_time && volumes > 1 &&
        mv_header_count(&dataset->header, MV_AXIS_TIME) == volumes &&
        is_first(warner, asset, MAGNITUDE))
        mv_warn(warner->context,
                mv_has_vector_for_time(&dataset->header)
                    ? "%s: its %zu volumes are taken as the components of a vector; if they are "
                      "times, give \"time\" in place of \"channel\""
                    : "%s: its %zu volumes are times, not the components of a vector; where a "
                      "scene gives no \"time\", the magnitude of the first (0) is drawn",
                asset->path, volumes);
}

static void warn_of_zeros(asset_warner *warner, const mv_asset *asset) {
    const mv_header *header = &asset->dataset->header;
    bool is_time = mv_header_count(header, MV_AXIS_CHANNEL) == 1;
    size_t topic = ZEROS + (is_time ? 0 : asset->pick.channel % (MAX_TOPICS - ZEROS));
    if (asset->pick.part.size[0] || !mv_asset_is_blank(asset) ||
        !is_first(warner, asset, (int)topic))
        return;
    char part[48] = "";
    if (mv_header_channels(header) > 1 && asset->grid_count <= 1 && !asset->pick.is_magnitude)
        snprintf(part, sizeof part, "%s %zu ", is_time ? "time" : "channel", asset->pick.channel);
    mv_warn(warner->context, "%s: %sis empty: it holds nothing but %s", asset->path, part,
            asset->grid && asset->grid->has_nan ? "NaN or zeros" : "zeros");
}

/* The world bounds of a group of volumes, and the diagonals of its smallest and largest member. */
typedef struct {
    mv_bounds bounds;
    double least, most;
} extent;

static extent extent_of(const mv_asset *asset) {
    mv_bounds bounds = mv_map_bounds(&asset->box_to_world, (mv_bounds){.high = asset->size});
    double size = mv_length(mv_sub(bounds.high, bounds.low));
    return (extent){bounds, size, size};
}

static extent joined(extent a, extent b) {
    if (!mv_bounds_are_empty(b.bounds))
        mv_bounds_join(&a.bounds, b.bounds);
    return (extent){a.bounds, fmin(a.least, b.least), fmax(a.most, b.most)};
}

static double gap_between(mv_bounds a, mv_bounds b) {
    mv_vec gap;
    for (int i = 0; i < 3; i++)
        gap.at[i] = fmax(0, fmax(a.low.at[i] - b.high.at[i], b.low.at[i] - a.high.at[i]));
    return mv_length(gap);
}

static void warn_of_place(asset_warner *warner, const mv_assets *assets, size_t v, extent others) {
    const mv_asset *asset = &assets->volumes[v];
    extent own = extent_of(asset);
    double gap = gap_between(own.bounds, others.bounds);
    double reach = fmax(own.most, mv_length(mv_sub(others.bounds.high, others.bounds.low)));
    /* Of two volumes, only the larger or the later is named. */
    bool is_pair = assets->volume_count == 2, is_large = own.most > UNLIKE_IN_SIZE * others.most;
    bool is_small = !is_pair && UNLIKE_IN_SIZE * own.most < others.least;
    bool is_far = gap > FAR_IN_SIZES * reach && (!is_pair || v == 1);
    if (!(is_large || is_small || is_far) || !is_first(warner, asset, PLACE))
        return;
    if (is_large || is_small)
        mv_warn(warner->context,
                "%s: is %.0f times %s than any other volume; check the units and \"spacing\"",
                asset->path, is_large ? own.most / others.most : others.least / own.most,
                is_large ? "larger" : "smaller");
    else
        mv_warn(warner->context,
                "%s: lies far from all other volumes: it is %.3g across, and %.3g away; check "
                "\"origin\" and \"transform\"",
                asset->path, own.most, gap);
}

bool mv_assets_warn(const mv_assets *assets, const mv_scene *scene, const mv_context *context,
                    mv_error *error) {
    size_t count = assets->volume_count;
    /* later[v] covers volume v and all after it. */
    extent *later = mv_alloc(count + 1, sizeof *later, error);
    if (!later)
        return false;
    asset_warner *warner = &(asset_warner){context, .ok = true, .error = error};
    extent earlier = later[count] = (extent){mv_no_bounds, INFINITY, 0};
    for (size_t v = count; v-- > 0;)
        later[v] = joined(later[v + 1], extent_of(&assets->volumes[v]));
    for (size_t v = 0; v < count; v++) {
        const mv_asset *asset = &assets->volumes[v];
        if (asset->dataset->header.warning_count && is_first(warner, asset, HEADER))
            mv_dataset_warn(asset->dataset, asset->path, context);
        warn_of_pick(warner, asset, &scene->volumes[v].selection);
        warn_of_zeros(warner, asset);
        if (count > 1)
            warn_of_place(warner, assets, v, joined(earlier, later[v + 1]));
        earlier = joined(earlier, extent_of(asset));
    }
    free(later);
    mv_hash_set_release(&warner->given);
    return warner->ok;
}
