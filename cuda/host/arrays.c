#include "host/arrays.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

/* Unfiltered texels are only bits to the kernel, which knows their type. */
static CUDA_ARRAY3D_DESCRIPTOR describe(const mv_texture *texture) {
    size_t bytes = mv_texel_bytes(texture);
    return (CUDA_ARRAY3D_DESCRIPTOR){
        .Width = texture->voxels.size[0],
        .Height = texture->voxels.size[1],
        .Depth = texture->voxels.size[2],
        .Format = bytes == 1             ? CU_AD_FORMAT_UNSIGNED_INT8
                  : bytes == 2           ? CU_AD_FORMAT_UNSIGNED_INT16
                  : texture->is_filtered ? CU_AD_FORMAT_FLOAT
                                         : CU_AD_FORMAT_SIGNED_INT32,
        .NumChannels = bytes == 8 ? 2 : 1,
    };
}

static CUDA_TEXTURE_DESC sampler_for(bool is_filtered) {
    return (CUDA_TEXTURE_DESC){
        .addressMode = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP,
                        CU_TR_ADDRESS_MODE_CLAMP},
        .filterMode = is_filtered ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT,
        .flags = is_filtered ? 0 : CU_TRSF_READ_AS_INTEGER,
    };
}

static bool bind_reference(const mv_arrays *arrays, size_t index, CUarray array, mv_error *error) {
    const mv_driver *driver = &arrays->gpu->driver;
    CUDA_TEXTURE_DESC sampler = sampler_for(arrays->layout->textures[index].is_filtered);
    char name[32];
    snprintf(name, sizeof name, "tex%zu", index);
    CUtexref reference;
    bool ok = MV_CALL(driver, error, cuModuleGetTexRef, &reference, arrays->module, name) &&
              MV_CALL(driver, error, cuTexRefSetArray, reference, array, CU_TRSA_OVERRIDE_FORMAT) &&
              MV_CALL(driver, error, cuTexRefSetFilterMode, reference, sampler.filterMode) &&
              MV_CALL(driver, error, cuTexRefSetFlags, reference, sampler.flags);
    for (int a = 0; ok && a < 3; a++)
        ok = MV_CALL(driver, error, cuTexRefSetAddressMode, reference, a, sampler.addressMode[a]);
    return ok;
}

static bool create_object(const mv_gpu *gpu, mv_array *slot, bool is_filtered, mv_error *error) {
    CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY,
                                   .res.array.hArray = slot->array};
    CUDA_TEXTURE_DESC sampler = sampler_for(is_filtered);
    return slot->object || MV_CALL(&gpu->driver, error, cuTexObjectCreate, &slot->object, &resource,
                                   &sampler, NULL);
}

static bool bind(mv_arrays *arrays, size_t index, mv_error *error) {
    mv_array *slot = &arrays->arrays[index];
    return arrays->layout->uses_references
               ? bind_reference(arrays, index, slot->array, error)
               : create_object(arrays->gpu, slot, arrays->layout->textures[index].is_filtered,
                               error);
}

static bool create_array(mv_gpu *gpu, mv_array *slot, CUDA_ARRAY3D_DESCRIPTOR descriptor,
                         size_t bytes, mv_error *error) {
    CUarray array;
    if (!mv_gpu_account(gpu, gpu->driver.cuArray3DCreate(&array, &descriptor), bytes, error))
        return false;
    slot->array = array;
    slot->bytes = bytes;
    return true;
}

static bool fill(mv_arrays *arrays, size_t index, mv_error *error) {
    mv_gpu *gpu = arrays->gpu;
    const mv_texture *texture = &arrays->layout->textures[index];
    mv_array *slot = &arrays->arrays[index];
    size_t bytes = mv_texture_bytes(texture);
    if (texture->is_linear)
        return mv_gpu_reserve(gpu, &slot->memory, bytes, texture->is_on_host, error) &&
               mv_gpu_write(gpu, &slot->memory, 0, texture->grid->voxels, bytes, error);
    return create_array(gpu, slot, describe(texture), bytes, error) &&
           mv_upload(arrays->uploader, texture, slot->array, error) && bind(arrays, index, error);
}

/* A texture that fails to load is dropped, so that a partly filled array never reaches the texture
 * cache. */
static bool fill_or_drop(mv_arrays *arrays, size_t index, mv_error *error) {
    if (fill(arrays, index, error))
        return true;
    mv_array_drop(arrays->gpu, &arrays->arrays[index]);
    return false;
}

static bool fill_table_array(mv_arrays *arrays, mv_error *error) {
    mv_gpu *gpu = arrays->gpu;
    const mv_sampled_tables *tables = &arrays->layout->tables;
    mv_gpu_buffer *staging = &arrays->uploader->staging;
    mv_array *slot = &arrays->table_array;
    size_t side = tables->side, bytes = mv_table_texture_bytes(tables);
    CUDA_ARRAY3D_DESCRIPTOR descriptor = {
        side, side, tables->count, CU_AD_FORMAT_HALF, 4, CUDA_ARRAY3D_LAYERED};
    if (!mv_gpu_reserve(gpu, staging, bytes, true, error) ||
        !create_array(gpu, slot, descriptor, bytes, error))
        return false;
    mv_write_table_texels(tables, staging->address);
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = staging->address,
                          .srcPitch = mv_table_row_bytes(tables),
                          .srcHeight = side,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = slot->array,
                          .WidthInBytes = mv_table_row_bytes(tables),
                          .Height = side,
                          .Depth = tables->count};
    bool ok =
        MV_CALL(&gpu->driver, error, cuMemcpy3D, &copy) && create_object(gpu, slot, true, error);
    if (!ok)
        mv_array_drop(gpu, slot);
    return ok;
}

static bool bind_placeholder(mv_arrays *arrays, mv_error *error) {
    const mv_texture_layout *layout = arrays->layout;
    CUDA_ARRAY3D_DESCRIPTOR one_texel = {1, 1, 1, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0};
    bool ok =
        MV_CALL(&arrays->gpu->driver, error, cuArray3DCreate, &arrays->placeholder, &one_texel);
    for (size_t i = 0; ok && i < layout->count; i++)
        ok = layout->textures[i].is_resident ||
             bind_reference(arrays, i, arrays->placeholder, error);
    return ok;
}

bool mv_arrays_create(mv_arrays *arrays, mv_uploader *uploader, const mv_texture_layout *layout,
                      CUmodule module, mv_texture_cache *texture_cache, mv_error *error) {
    *arrays =
        (mv_arrays){.gpu = uploader->gpu, .uploader = uploader, .layout = layout, .module = module};
    arrays->arrays = mv_alloc(layout->count, sizeof *arrays->arrays, error);
    if (!arrays->arrays)
        return false;
    arrays->count = layout->count;
    /* Passes need the whole budget, so they take no arrays from the cache. Their arrays get no
     * keys, and so do not enter the cache later. */
    if (layout->flags & MV_OTHER_PASS)
        return !layout->uses_references || bind_placeholder(arrays, error);
    for (size_t i = 0; i < layout->count; i++) {
        mv_array_set_key(&arrays->arrays[i], &layout->textures[i]);
        mv_texture_cache_take(texture_cache, &arrays->arrays[i]);
        if (arrays->arrays[i].array && !bind(arrays, i, error))
            return false;
    }
    if (layout->tables.count) {
        arrays->table_array.key[0] = mv_hash_sampled_tables(&layout->tables);
        mv_texture_cache_take(texture_cache, &arrays->table_array);
    }
    return true;
}

mv_sampler mv_arrays_bind_sampler(const mv_arrays *arrays, mv_sampler sampler) {
    if (sampler.grid < 0 || (size_t)sampler.grid >= arrays->count)
        return sampler;
    const mv_array *array = &arrays->arrays[sampler.grid];
    sampler.texture = array->array ? array->object : (uintptr_t)array->memory.address;
    return sampler;
}

/* Sends the partitions, and then the blocks with the textures that are now loaded. */
static bool send_blocks(mv_arrays *arrays, mv_error *error) {
    const mv_texture_layout *layout = arrays->layout;
    mv_gpu *gpu = arrays->gpu;
    mv_gpu_buffer *memory = &arrays->block_memory;
    size_t node_bytes = layout->node_count * sizeof *layout->nodes,
           block_bytes = layout->block_count * sizeof *layout->blocks;
    bool is_on_host =
        (layout->flags & MV_OTHER_PASS) || gpu->used + node_bytes + block_bytes > gpu->budget;
    if (!memory->address &&
        (!mv_gpu_reserve(gpu, memory, node_bytes + block_bytes, is_on_host, error) ||
         !mv_gpu_write(gpu, memory, 0, layout->nodes, node_bytes, error)))
        return false;
    arrays->nodes = memory->address;
    arrays->blocks = (const mv_block *)(arrays->nodes + layout->node_count);
    mv_block *blocks = mv_alloc(layout->block_count, sizeof *blocks, error);
    for (size_t i = 0; blocks && i < layout->block_count; i++) {
        mv_sampler *sampler = &blocks[i].sampler;
        blocks[i] = layout->blocks[i];
        *sampler = mv_arrays_bind_sampler(arrays, *sampler);
        sampler->grid = mv_array_is_loaded(&arrays->arrays[sampler->grid]) ? sampler->grid : -1;
    }
    bool ok = blocks && mv_gpu_write(gpu, memory, node_bytes, blocks, block_bytes, error);
    free(blocks);
    return ok;
}

bool mv_arrays_require(mv_arrays *arrays, const bool *is_wanted, mv_error *error) {
    const mv_texture_layout *layout = arrays->layout;
    size_t missing = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (is_wanted[i] && !arrays->arrays[i].array)
            missing += mv_texture_bytes(&layout->textures[i]);
    for (size_t i = 0; i < layout->count && arrays->gpu->used + missing > arrays->gpu->budget;
         i++) {
        if (is_wanted[i] || layout->textures[i].is_resident || !arrays->arrays[i].array)
            continue;
        if (arrays->placeholder && !bind_reference(arrays, i, arrays->placeholder, error))
            return false;
        mv_array_drop(arrays->gpu, &arrays->arrays[i]);
    }
    for (size_t i = 0; i < layout->count; i++)
        if ((is_wanted[i] || layout->textures[i].is_resident) &&
            !mv_array_is_loaded(&arrays->arrays[i]) && !fill_or_drop(arrays, i, error))
            return false;
    return (!layout->tables.count || arrays->table_array.array ||
            fill_table_array(arrays, error)) &&
           (!layout->node_count || send_blocks(arrays, error));
}

void mv_arrays_release(mv_arrays *arrays, mv_texture_cache *texture_cache) {
    if (arrays->arrays)
        mv_texture_cache_keep(texture_cache, arrays->gpu, arrays->arrays, arrays->count);
    if (arrays->table_array.array)
        mv_texture_cache_keep(texture_cache, arrays->gpu, &arrays->table_array, 1);
    if (arrays->placeholder)
        arrays->gpu->driver.cuArrayDestroy(arrays->placeholder);
    if (arrays->block_memory.address)
        mv_gpu_free(arrays->gpu, &arrays->block_memory);
    free(arrays->arrays);
    *arrays = (mv_arrays){0};
}
