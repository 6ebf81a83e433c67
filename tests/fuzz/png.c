/* A reference picture. libpng parses it; its sizes, its rows and its revision are our work. */
#include "image/png_picture.h"
#include "sandbox.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    put_file("a.png", (mv_bytes){bytes, size});
    mv_error error = {0};
    mv_picture picture;
    if (checked(mv_picture_read(guard, &picture, "a.png", &error), &error)) {
        const mv_png_format *format = &picture.format;
        size_t samples = (size_t)format->width * (size_t)format->height * (size_t)format->channels;
        expect(samples * (size_t)format->bit_depth / 8 == picture.storage.size,
               "the format accounts for all rows", "");
    }
    mv_picture_release(&picture);
    return 0;
}
