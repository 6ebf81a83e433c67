/* A chunk of Zarr or HDF5. Each of the input's first two bytes names a codec, or none. */
#include "format/codec.h"

#include <stdlib.h>
#include <string.h>

#include "sandbox.h"

enum { CHOICES = 2, CHUNK_BYTES = 48 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < CHOICES)
        return 0;
    mv_codecs codecs = {.shuffled_bytes = 2};
    for (int i = 0; i < CHOICES; i++)
        if (bytes[i] < MV_CODEC_COUNT)
            codecs.applied[codecs.count++] = (mv_codec)bytes[i];
    mv_coded_chunk chunk = {&codecs, 0, size - CHOICES, malloc(CHUNK_BYTES), CHUNK_BYTES};
    mv_decoder decoder = {0};
    mv_error error = {0};
    uint8_t *stored = mv_decoder_input(&decoder, &chunk, &error);
    if (stored)
        memcpy(stored, bytes + CHOICES, chunk.stored_size);
    checked(stored && mv_decode_chunk(&decoder, &chunk, &error), &error);
    mv_decoder_release(&decoder);
    free(chunk.values);
    return 0;
}
