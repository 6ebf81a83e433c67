/* The DICOM module (dicom_module.h). No exception leaves it. */
#include "format/dicom_module.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcistrma.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dctk.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <dlfcn.h>
#include <openjpeg.h>
#include <string>

namespace {

/* Bytes in memory, and a position in them. */
class Cursor : public DcmProducer {
  public:
    Cursor(const uint8_t *first, size_t count) : bytes(first), size(offile_off_t(count)) {
    }
    OFBool good() const override {
        return !has_failed;
    }
    OFCondition status() const override {
        return has_failed ? EC_InvalidStream : EC_Normal;
    }
    OFBool eos() override {
        return at == size;
    }
    offile_off_t avail() override {
        return size - at;
    }
    offile_off_t skip(offile_off_t count) override {
        count = std::min(count, avail());
        at += count;
        return count;
    }
    offile_off_t read(void *to, offile_off_t count) override {
        const uint8_t *from = bytes + at;
        count = skip(count);
        std::copy_n(from, count, static_cast<uint8_t *>(to));
        return count;
    }
    void putback(offile_off_t count) override {
        at -= std::min(count, at);
    }
    void seek(offile_off_t offset) {
        at = std::min(offset, size);
    }
    void fail() {
        has_failed = true;
    }

  private:
    const uint8_t *bytes;
    offile_off_t size, at = 0;
    bool has_failed = false;
};

/* Unlike DCMTK's own stream over memory, this one lets it put off reading a long value. So a value
 * that is never asked for costs nothing, and a false length gets no memory. */
class Stream : public DcmInputStream {
  public:
    explicit Stream(const Cursor &start) : DcmInputStream(&cursor), cursor(start) {
    }
    DcmInputStreamFactory *newFactory() const override {
        return new Factory(cursor);
    }
    /* DCMTK marks the start of each element. It recurses into nested sequences without a limit, so
     * the stream fails before the stack runs out. */
    void mark() override {
        DcmInputStream::mark();
        marked = tell();
        if (outer_frame - uintptr_t(__builtin_frame_address(0)) > (128 << 10))
            cursor.fail();
    }
    offile_off_t last_element() const {
        return marked;
    }

  private:
    class Factory : public DcmInputStreamFactory {
      public:
        explicit Factory(const Cursor &place) : start(place) {
        }
        DcmInputStream *create() const override {
            return new Stream(start);
        }
        DcmInputStreamFactory *clone() const override {
            return new Factory(start);
        }
        DcmInputStreamFactoryType ident() const override {
            return DFT_DcmInputTempFileStreamFactory;
        }

      private:
        Cursor start;
    };

    Cursor cursor;
    offile_off_t marked = 0;
    uintptr_t outer_frame = uintptr_t(__builtin_frame_address(0)) + (16 << 10);
};

/* Gives access to an element's bytes, whatever its type. */
struct AnyElement : DcmElement {
    using DcmElement::getValue;
};

DcmItem *unwrap(mv_dicom_item *item) {
    return reinterpret_cast<DcmItem *>(item);
}

mv_dicom_item *wrap(DcmItem *item) {
    return reinterpret_cast<mv_dicom_item *>(item);
}

DcmTagKey key_of(uint32_t tag) {
    return {Uint16(tag >> 16), Uint16(tag)};
}

mv_dicom_status status_of(const OFCondition &result) {
    return result.good()                  ? MV_DICOM_OK
           : result == EC_MemoryExhausted ? MV_DICOM_NO_MEMORY
                                          : MV_DICOM_DAMAGED;
}

template <typename Work> mv_dicom_status guarded(Work work) {
    try {
        return work();
    } catch (const std::bad_alloc &) {
        return MV_DICOM_NO_MEMORY;
    } catch (...) {
        return MV_DICOM_DAMAGED;
    }
}

mv_dicom_status parse(const uint8_t *bytes, size_t size, bool is_explicit, bool big_endian,
                      mv_dicom_item **root, size_t *end) {
    enum { LONGEST_READ_AT_ONCE = 256, LONGEST_ELEMENT_HEADER = 12 };
    *root = nullptr;
    *end = size;
    return guarded([&] {
        auto *set = new DcmDataset;
        *root = wrap(set);
        Stream stream(Cursor(bytes, size));
        set->transferInit();
        OFCondition result =
            set->readUntilTag(stream,
                              big_endian    ? EXS_BigEndianExplicit
                              : is_explicit ? EXS_LittleEndianExplicit
                                            : EXS_LittleEndianImplicit,
                              EGL_noChange, LONGEST_READ_AT_ONCE, DCM_FloatPixelData);
        set->transferEnd();
        /* A damaged data set keeps the element that broke it, whose length may be false. */
        for (DcmStack path; result.bad() && set->nextObject(path, OFTrue).good();)
            if (path.top()->isLeaf() && path.top()->getLengthField() > size)
                path.top()->clear();

        if (stream.tell() - stream.last_element() <= LONGEST_ELEMENT_HEADER)
            *end = size_t(stream.last_element());
        return stream.good() ? status_of(result) : MV_DICOM_DAMAGED;
    });
}

void release(mv_dicom_item *root) {
    delete unwrap(root);
}

mv_dicom_value value(mv_dicom_item *item, uint32_t tag) {
    mv_dicom_value found = {nullptr, 0, ""};
    guarded([&] {
        DcmElement *element = nullptr;
        if (unwrap(item)->findAndGetElement(key_of(tag), element).bad() || !element->isLeaf() ||
            element->getLengthField() == DCM_UndefinedLength)
            return MV_DICOM_OK;
        if (const void *bytes = (element->*&AnyElement::getValue)(EBO_LittleEndian))
            found = {static_cast<const uint8_t *>(bytes), element->getLengthField(),
                     DcmVR(element->getVR()).getValidVRName()};
        return MV_DICOM_OK;
    });
    return found;
}

mv_dicom_item *next_item(mv_dicom_item *item, uint32_t tag, mv_dicom_item *previous) {
    DcmObject *next = nullptr;
    guarded([&] {
        DcmSequenceOfItems *sequence = nullptr;
        if (unwrap(item)->findAndGetSequence(key_of(tag), sequence).good())
            next = sequence->nextInContainer(unwrap(previous));
        return MV_DICOM_OK;
    });
    return wrap(dynamic_cast<DcmItem *>(next));
}

/* DCMTK's decoders take the frame's size from a data set, so one is made up for them. */
mv_dicom_status decode_with_dcmtk(const mv_dicom_stream &stream, void *samples) {
    const auto bits = Uint16(8 * stream.sample_bytes);
    DcmDataset set;
    set.putAndInsertUint16(DCM_SamplesPerPixel, Uint16(stream.samples));
    set.putAndInsertString(DCM_PhotometricInterpretation,
                           stream.samples > 1 ? "RGB" : "MONOCHROME2");
    set.putAndInsertUint16(DCM_PlanarConfiguration, 0);
    set.putAndInsertUint16(DCM_Rows, Uint16(stream.rows));
    set.putAndInsertUint16(DCM_Columns, Uint16(stream.columns));
    set.putAndInsertUint16(DCM_BitsAllocated, bits);
    set.putAndInsertUint16(DCM_BitsStored, bits);
    set.putAndInsertUint16(DCM_HighBit, bits - 1);
    set.putAndInsertUint16(DCM_PixelRepresentation, 0);
    DcmPixelSequence fragments(DCM_PixelSequenceTag);
    fragments.insert(new DcmPixelItem(DCM_PixelItemTag)); /* the offset table */
    auto *fragment = new DcmPixelItem(DCM_PixelItemTag);
    fragments.insert(fragment);
    OFCondition result = fragment->putUint8Array(stream.bytes, stream.size);
    DcmXfer syntax(stream.codec == MV_DICOM_JPEG_LS         ? EXS_JPEGLSLossy
                   : stream.codec == MV_DICOM_JPEG_LOSSLESS ? EXS_JPEGProcess14
                                                            : EXS_JPEGProcess2_4);
    Uint32 first_fragment = 1;
    OFString color_model;
    size_t bytes = stream.columns * stream.rows * stream.samples * stream.sample_bytes;
    if (result.good())
        result = DcmCodecList::decodeFrame(syntax, nullptr, &fragments, &set, 0, first_fragment,
                                           samples, Uint32(bytes), color_model);
    return status_of(result);
}

OPJ_SIZE_T read_bytes(void *to, OPJ_SIZE_T count, void *cursor) {
    offile_off_t done = static_cast<Cursor *>(cursor)->read(to, offile_off_t(count));
    return done ? OPJ_SIZE_T(done) : OPJ_SIZE_T(-1);
}

OPJ_OFF_T skip_bytes(OPJ_OFF_T count, void *cursor) {
    offile_off_t done = count > 0 ? static_cast<Cursor *>(cursor)->skip(count) : 0;
    return done ? done : -1;
}

OPJ_BOOL seek_byte(OPJ_OFF_T offset, void *cursor) {
    static_cast<Cursor *>(cursor)->seek(std::max<OPJ_OFF_T>(offset, 0));
    return OPJ_TRUE;
}

/* A component of colour may have fewer samples than the image has pixels. */
template <typename Sample>
void interleave(const opj_image_t &image, const mv_dicom_stream &stream, Sample *to) {
    for (size_t c = 0; c < stream.samples; c++) {
        const opj_image_comp_t &part = image.comps[c];
        for (size_t y = 0; y < stream.rows; y++) {
            const OPJ_INT32 *row = part.data + std::min<size_t>(y / part.dy, part.h - 1) * part.w;
            for (size_t x = 0; x < stream.columns; x++)
                to[(y * stream.columns + x) * stream.samples + c] =
                    Sample(row[std::min<size_t>(part.dx == 1 ? x : x / part.dx, part.w - 1)]);
        }
    }
}

mv_dicom_status decode_with_openjpeg(const mv_dicom_stream &stream, void *samples) {
    std::unique_ptr<opj_codec_t, void (*)(opj_codec_t *)> codec(
        opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec);
    std::unique_ptr<opj_stream_t, void (*)(opj_stream_t *)> input(
        opj_stream_create(1 << 16, OPJ_TRUE), opj_stream_destroy);
    if (!codec || !input)
        return MV_DICOM_NO_MEMORY;
    Cursor cursor(stream.bytes, stream.size);
    opj_stream_set_user_data(input.get(), &cursor, nullptr);
    opj_stream_set_user_data_length(input.get(), stream.size);
    opj_stream_set_read_function(input.get(), read_bytes);
    opj_stream_set_skip_function(input.get(), skip_bytes);
    opj_stream_set_seek_function(input.get(), seek_byte);
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    opj_image_t *image = nullptr;
    bool ok = opj_setup_decoder(codec.get(), &parameters) &&
              opj_read_header(input.get(), codec.get(), &image);
    std::unique_ptr<opj_image_t, void (*)(opj_image_t *)> owner(image, opj_image_destroy);
    ok = ok && image->numcomps == stream.samples && opj_decode(codec.get(), input.get(), image);
    for (size_t c = 0; ok && c < stream.samples; c++)
        ok = image->comps[c].data && image->comps[c].w && image->comps[c].h;
    if (!ok)
        return MV_DICOM_DAMAGED;
    if (stream.sample_bytes == 1)
        interleave(*image, stream, static_cast<uint8_t *>(samples));
    else if (stream.sample_bytes == 2)
        interleave(*image, stream, static_cast<uint16_t *>(samples));
    else
        interleave(*image, stream, static_cast<uint32_t *>(samples));
    return MV_DICOM_OK;
}

mv_dicom_status decode(const mv_dicom_stream *stream, void *samples) {
    return guarded([&] {
        return stream->codec == MV_DICOM_JPEG_2000 ? decode_with_openjpeg(*stream, samples)
                                                   : decode_with_dcmtk(*stream, samples);
    });
}

/* DCMTK's global settings and decoders. Its log is off, because it quotes values from headers. */
struct Setup {
    Setup() {
        OFLog::configure(OFLogger::OFF_LOG_LEVEL);
        dcmEnableUnknownVRConversion.set(OFTrue);
        DJDecoderRegistration::registerCodecs(EDC_never);
        DJLSDecoderRegistration::registerCodecs();
    }
    ~Setup() {
        DJDecoderRegistration::cleanup();
        DJLSDecoderRegistration::cleanup();
    }
};

/* A wheel brings DCMTK's data dictionary along, in the module's folder. */
bool load_own_dictionary() {
    Dl_info module;
    if (!dladdr(reinterpret_cast<void *>(load_own_dictionary), &module))
        return false;
    const std::string path = module.dli_fname;
    const std::string file = path.substr(0, path.rfind('/') + 1) + "dicom.dic";
    const bool is_loaded = dcmDataDict.wrlock().loadDictionary(file.c_str(), OFFalse);
    dcmDataDict.wrunlock();
    return is_loaded;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const mv_dicom_module *mv_dicom_start() {
    static const mv_dicom_module module = {parse,
                                           release,
                                           value,
                                           next_item,
                                           dcmIsImageStorageSOPClassUID,
                                           decode,
                                           strverscmp(opj_version(), "2.5") >= 0};
    mv_dicom_status status = guarded([] {
        static const Setup setup;
        static const bool has_dictionary =
            dcmDataDict.isDictionaryLoaded() || load_own_dictionary();
        return has_dictionary ? MV_DICOM_OK : MV_DICOM_DAMAGED;
    });
    return status == MV_DICOM_OK ? &module : nullptr;
}
