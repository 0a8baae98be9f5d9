// Deflate, in its three wrappers, and CRC-32.
#include <zlib.h>

#include "web/codec.h"

enum { MAX_DICTIONARY_SIZE = 16 * 1024 * 1024, GZIP_FIRST_BYTE = 0x1f };

// In the order of lib/guest/web/compression-codec.js.
typedef enum {
  FORMAT_ZLIB,
  FORMAT_RAW,
  FORMAT_GZIP,
  FORMAT_GZIP_MEMBERS,  // As many as follow each other.
  FORMAT_DETECTED,      // The first or the last of these, by its first byte.
} zlib_format;

typedef struct {
  z_stream stream;
  gt_handles* handles;
  zlib_format format;
  bool compresses;
  bool ended;
  bool lacked_memory;
  gt_span dictionary;
} zlib_codec;

static void release(void* state) {
  zlib_codec* codec = state;
  // Both allow a stream that was never begun.
  (void)(codec->compresses ? deflateEnd : inflateEnd)(&codec->stream);
  gt_handles_free(codec->handles, codec->dictionary.data);
}

static const gt_handle_kind kind = {release, sizeof(zlib_codec), 256};

// Zeroed, as deflate reads past the data in its window.
static void* allocate(void* state, uInt count, uInt size) {
  zlib_codec* codec = state;
  void* block = gt_handles_allocate(codec->handles, (size_t)count * size);
  codec->lacked_memory = codec->lacked_memory || !block;
  return block ? memset(block, 0, (size_t)count * size) : NULL;
}

static void deallocate(void* state, void* block) {
  gt_handles_free(((zlib_codec*)state)->handles, block);
}

static int window_argument(zlib_format format, int bits) {
  if (format == FORMAT_ZLIB)
    return bits;
  if (format == FORMAT_RAW)
    return -bits;
  return bits + (format == FORMAT_DETECTED ? 32 : 16);
}

// A stream in zlib's own format asks for its dictionary when it needs it.
static bool offer_dictionary(zlib_codec* codec) {
  gt_span words = codec->dictionary;
  if (!words.data || codec->format > FORMAT_RAW ||
      (!codec->compresses && codec->format != FORMAT_RAW))
    return true;
  return (codec->compresses ? deflateSetDictionary : inflateSetDictionary)(
             &codec->stream, words.data, (uInt)words.size) == Z_OK;
}

static bool keep_dictionary(zlib_codec* codec, gt_span words) {
  if (words.size == 0)
    return true;
  uint8_t* copy = allocate(codec, 1, (uInt)words.size);
  if (copy)
    codec->dictionary =
        (gt_span){memcpy(copy, words.data, words.size), words.size};
  return copy && offer_dictionary(codec);
}

int gt_web_open_zlib(const gt_service_call* call) {
  enum { COMPRESSES = 1, FORMAT, WINDOW, LEVEL, MEMORY, STRATEGY, DICTIONARY };
  const gt_service_argument* arguments = call->arguments;
  if (arguments[FORMAT].number > FORMAT_DETECTED ||
      arguments[WINDOW].number > MAX_WBITS ||
      arguments[DICTIONARY].bytes.size > MAX_DICTIONARY_SIZE)
    return GT_SERVICE_FAILED;
  int id = 0;
  zlib_codec* codec = gt_handles_open(call->handles, &kind, &id);
  if (!codec)
    return GT_SERVICE_NO_MEMORY;
  codec->handles = call->handles;
  codec->compresses = arguments[COMPRESSES].number != 0;
  codec->format = (zlib_format)arguments[FORMAT].number;
  z_stream* stream = &codec->stream;
  stream->zalloc = allocate;
  stream->zfree = deallocate;
  stream->opaque = codec;
  int window = window_argument(codec->format, (int)arguments[WINDOW].number);
  int error =
      codec->compresses
          ? deflateInit2(stream, (int)arguments[LEVEL].number, Z_DEFLATED,
                         window, (int)arguments[MEMORY].number,
                         (int)arguments[STRATEGY].number)
          : inflateInit2(stream, window);
  bool ok =
      error == Z_OK && keep_dictionary(codec, arguments[DICTIONARY].bytes);
  bool lacked_memory = codec->lacked_memory;
  int result = gt_service_opened(call, id, ok);
  return !ok && lacked_memory ? GT_SERVICE_NO_MEMORY : result;
}

static int inflate_slice(zlib_codec* codec, int flush) {
  z_stream* stream = &codec->stream;
  if (codec->format == FORMAT_DETECTED && stream->avail_in > 0) {
    codec->format = stream->next_in[0] == GZIP_FIRST_BYTE ? FORMAT_GZIP_MEMBERS
                                                          : FORMAT_ZLIB;
  }
  int error = inflate(stream, flush == Z_FINISH ? Z_NO_FLUSH : flush);
  if (error != Z_NEED_DICT || !codec->dictionary.data)
    return error;
  error = inflateSetDictionary(stream, codec->dictionary.data,
                               (uInt)codec->dictionary.size);
  return error == Z_DATA_ERROR ? Z_NEED_DICT : error;
}

// Zeros after a member are padding.
static bool begin_member(zlib_codec* codec, gt_span rest) {
  if (codec->compresses || codec->format != FORMAT_GZIP_MEMBERS ||
      rest.size == 0 || rest.data[0] == 0)
    return false;
  codec->ended = false;
  return inflateReset(&codec->stream) == Z_OK;
}

static const char* describe(const zlib_codec* codec, int error) {
  if (error == Z_NEED_DICT)
    return codec->dictionary.data ? "Bad dictionary" : "Missing dictionary";
  return codec->stream.msg ? codec->stream.msg : "zlib error";
}

static int run(const gt_service_call* call,
               zlib_codec* codec,
               gt_codec_progress* progress) {
  gt_span in = call->arguments[GT_CODEC_IN].bytes;
  gt_span out = call->arguments[GT_CODEC_OUT].bytes;
  z_stream* stream = &codec->stream;
  stream->next_out = out.data;
  stream->avail_out = (uInt)out.size;
  for (size_t slices = 0; gt_service_reach(call, slices); slices++) {
    gt_span rest = {in.data + progress->read, in.size - (size_t)progress->read};
    if (codec->ended && !begin_member(codec, rest))
      return GT_CODEC_ENDED;
    bool is_last = rest.size <= GT_CODEC_SLICE;
    int flush = is_last ? (int)call->arguments[GT_CODEC_FLUSH].number : 0;
    stream->next_in = rest.data;
    stream->avail_in = is_last ? (uInt)rest.size : GT_CODEC_SLICE;
    int error = codec->compresses ? deflate(stream, flush)
                                  : inflate_slice(codec, flush);
    progress->read = (int32_t)(stream->next_in - in.data);
    progress->written = (int32_t)(out.size - stream->avail_out);
    codec->ended = error == Z_STREAM_END;
    if (error != Z_OK && error != Z_BUF_ERROR && !codec->ended) {
      progress->error = error;
      call->handles->failure = describe(codec, error);
      return error == Z_MEM_ERROR ? GT_SERVICE_NO_MEMORY : GT_SERVICE_FAILED;
    }
    if (!codec->ended && stream->avail_out == 0)
      return GT_CODEC_NEEDS_ROOM;
    if (error == Z_BUF_ERROR)
      return GT_CODEC_NEEDS_INPUT;
    // An inflater may have stopped early, for a dictionary or at a block's end.
    if (error == Z_OK && codec->compresses && (size_t)progress->read == in.size)
      return GT_CODEC_NEEDS_INPUT;
  }
  return GT_SERVICE_FAILED;
}

int gt_web_run_zlib(const gt_service_call* call) {
  zlib_codec* codec = gt_handles_find(call->handles, &kind,
                                      call->arguments[GT_CODEC_ID].number);
  gt_codec_progress progress = {0, 0, Z_STREAM_ERROR};
  bool ok = codec && call->arguments[GT_CODEC_FLUSH].number <= Z_BLOCK;
  return gt_codec_report(call, &progress,
                         ok ? run(call, codec, &progress) : GT_SERVICE_FAILED);
}

// The stream must have been flushed, so that this has nothing to write.
int gt_web_tune_zlib(const gt_service_call* call) {
  zlib_codec* codec =
      gt_handles_find(call->handles, &kind, call->arguments[0].number);
  if (!codec || !codec->compresses)
    return GT_SERVICE_FAILED;
  uint8_t nothing = 0;
  codec->stream.next_in = codec->stream.next_out = &nothing;
  codec->stream.avail_in = codec->stream.avail_out = 0;
  int error = deflateParams(&codec->stream, (int)call->arguments[1].number,
                            (int)call->arguments[2].number);
  codec->stream.next_in = codec->stream.next_out = NULL;
  return error == Z_OK ? 0 : GT_SERVICE_FAILED;
}

int gt_web_crc32(const gt_service_call* call) {
  gt_span data = call->arguments[0].bytes;
  gt_span sum = call->arguments[1].bytes;
  uint32_t value = 0;
  if (sum.size != sizeof(value))
    return GT_SERVICE_FAILED;
  memcpy(&value, sum.data, sizeof(value));
  for (size_t at = 0; at < data.size; at += GT_SERVICE_SLICE) {
    gt_span slice = gt_span_slice(data, at);
    if (!gt_service_reach(call, at))
      return GT_SERVICE_FAILED;
    value = (uint32_t)crc32(value, slice.data, (uInt)slice.size);
  }
  memcpy(sum.data, &value, sizeof(value));
  return 0;
}
