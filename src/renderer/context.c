#include "renderer/context.h"

#include "base/array_table.h"
#include "base/parallel.h"
#include "transfer/label_table_cache.h"
#include "volume/cache.h"

bool mv_context_create(mv_context *context, size_t cache_bytes, mv_error *error) {
    mv_context_resources shared = {mv_thread_pool_create(error), mv_guard_create(error),
                                   mv_volume_cache_create(cache_bytes, error),
                                   mv_label_table_cache_create(error),
                                   .arrays = mv_array_table_create(error)};
    *context = (mv_context){shared, .threads = 1};
    return shared.pool && shared.guard && shared.cache && shared.label_tables && shared.arrays;
}

void mv_context_release(mv_context *context) {
    mv_array_table_destroy(context->shared.arrays);
    mv_label_table_cache_destroy(context->shared.label_tables);
    mv_volume_cache_destroy(context->shared.cache);
    mv_guard_destroy(context->shared.guard);
    mv_thread_pool_destroy(context->shared.pool);
    *context = (mv_context){0};
}
