// Brotli. Its encoder exits the process if an allocation fails, and works for
// long in one call. So its allocator is a checkpoint, which jumps out of the
// library when the guest is stopped or has no room. That is safe because Brotli
// takes no lock, and all that it holds is in the codec's list of blocks.
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <setjmp.h>
#include <uv.h>

#include "core/os/os.h"
#include "web/codec.h"

// The encoder works through a whole block, and later through all blocks since
// the last flush, with few allocations. These keep each such step short.
enum {
  SLOW_QUALITY = 10,
  SLOW_BLOCK_BITS = 16,
  SLOW_FLUSH_SIZE = 256 * 1024,
  MAX_BLOCK_BITS = 18,
  MAX_PARAMETERS = 16,
};

// Found by name, since not every build of Node exports them.
static struct {
  BrotliEncoderState* (*new_encoder)(brotli_alloc_func,
                                     brotli_free_func,
                                     void*);
  BrotliDecoderState* (*new_decoder)(brotli_alloc_func,
                                     brotli_free_func,
                                     void*);
  BROTLI_BOOL(*tune_encoder)
  (BrotliEncoderState*, BrotliEncoderParameter, uint32_t);
  BROTLI_BOOL(*tune_decoder)
  (BrotliDecoderState*, BrotliDecoderParameter, uint32_t);
  BROTLI_BOOL(*encode)
  (BrotliEncoderState*,
   BrotliEncoderOperation,
   size_t*,
   const uint8_t**,
   size_t*,
   uint8_t**,
   size_t*);
  BrotliDecoderResult (*decode)(BrotliDecoderState*,
                                size_t*,
                                const uint8_t**,
                                size_t*,
                                uint8_t**,
                                size_t*);
  BROTLI_BOOL (*has_output)(BrotliEncoderState*);
  BROTLI_BOOL (*is_finished)(BrotliEncoderState*);
  BrotliDecoderErrorCode (*error_code)(const BrotliDecoderState*);
  const char* (*error_name)(BrotliDecoderErrorCode);
  bool found;
} brotli;

static void find_brotli(void) {
  brotli.found =
      gt_os_find_symbol("BrotliEncoderCreateInstance",
                        (void*)&brotli.new_encoder) &&
      gt_os_find_symbol("BrotliDecoderCreateInstance",
                        (void*)&brotli.new_decoder) &&
      gt_os_find_symbol("BrotliEncoderSetParameter",
                        (void*)&brotli.tune_encoder) &&
      gt_os_find_symbol("BrotliDecoderSetParameter",
                        (void*)&brotli.tune_decoder) &&
      gt_os_find_symbol("BrotliEncoderCompressStream", (void*)&brotli.encode) &&
      gt_os_find_symbol("BrotliDecoderDecompressStream",
                        (void*)&brotli.decode) &&
      gt_os_find_symbol("BrotliEncoderHasMoreOutput",
                        (void*)&brotli.has_output) &&
      gt_os_find_symbol("BrotliEncoderIsFinished",
                        (void*)&brotli.is_finished) &&
      gt_os_find_symbol("BrotliDecoderGetErrorCode",
                        (void*)&brotli.error_code) &&
      gt_os_find_symbol("BrotliDecoderErrorString", (void*)&brotli.error_name);
}

typedef struct block {
  struct block* next;
  struct block** link;  // What points to this one.
} block;

typedef struct {
  gt_handles* handles;
  block* blocks;
  // It has one of the two, or neither once it has been jumped out of.
  BrotliEncoderState* encoder;
  BrotliDecoderState* decoder;
  bool is_slow;
  size_t unflushed;
  // While a service runs.
  const gt_service_call* call;
  gt_codec_progress progress;
  jmp_buf escape;
} brotli_codec;

static void* allocate(void* state, size_t size) {
  brotli_codec* codec = state;
  block* made =
      size < SIZE_MAX / 2 && codec->call->proceed(codec->call->context)
          ? gt_handles_allocate(codec->handles, sizeof(block) + size)
          : NULL;
  if (!made)
    longjmp(codec->escape, 1);
  *made = (block){codec->blocks, &codec->blocks};
  if (made->next)
    made->next->link = &made->next;
  codec->blocks = made;
  return made + 1;
}

static void deallocate(void* state, void* address) {
  if (!address)
    return;
  block* freed = (block*)address - 1;
  *freed->link = freed->next;
  if (freed->next)
    freed->next->link = freed->link;
  gt_handles_free(((brotli_codec*)state)->handles, freed);
}

static void release(void* state) {
  brotli_codec* codec = state;
  for (block* each = codec->blocks; each;) {
    block* next = each->next;
    gt_handles_free(codec->handles, each);
    each = next;
  }
  codec->blocks = NULL;
  codec->encoder = NULL;
  codec->decoder = NULL;
}

static const gt_handle_kind kind = {release, sizeof(brotli_codec), 256};

// All use of the library goes through this. If it was the guest that was
// stopped, nobody reads the result.
static int guard(const gt_service_call* call,
                 brotli_codec* codec,
                 int (*work)(brotli_codec*)) {
  codec->call = call;
  if (setjmp(codec->escape) == 0)
    return work(codec);
  release(codec);
  return GT_SERVICE_NO_MEMORY;
}

static int begin(brotli_codec* codec) {
  if (codec->call->arguments[1].number)
    codec->encoder = brotli.new_encoder(allocate, deallocate, codec);
  else
    codec->decoder = brotli.new_decoder(allocate, deallocate, codec);
  gt_span pairs = codec->call->arguments[2].bytes;
  uint32_t quality = BROTLI_DEFAULT_QUALITY;
  uint32_t block_bits = 0;
  uint32_t pair[2];
  if (pairs.size > MAX_PARAMETERS * sizeof(pair))
    return GT_SERVICE_FAILED;
  for (size_t at = 0; at + sizeof(pair) <= pairs.size; at += sizeof(pair)) {
    memcpy(pair, pairs.data + at, sizeof(pair));
    // Later parameters, such as the stream's offset, trust their caller.
    if (pair[0] > BROTLI_PARAM_NDIRECT ||
        !(codec->encoder
              ? brotli.tune_encoder(codec->encoder, pair[0], pair[1])
              : brotli.tune_decoder(codec->decoder, pair[0], pair[1])))
      return GT_SERVICE_FAILED;
    quality = pair[0] == BROTLI_PARAM_QUALITY ? pair[1] : quality;
    block_bits = pair[0] == BROTLI_PARAM_LGBLOCK ? pair[1] : block_bits;
  }
  codec->is_slow = (int32_t)quality >= SLOW_QUALITY;
  if (codec->encoder && (codec->is_slow || block_bits > MAX_BLOCK_BITS)) {
    brotli.tune_encoder(codec->encoder, BROTLI_PARAM_LGBLOCK,
                        codec->is_slow ? SLOW_BLOCK_BITS : MAX_BLOCK_BITS);
  }
  return 0;
}

int gt_web_open_brotli(const gt_service_call* call) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, find_brotli);
  if (!brotli.found) {
    call->handles->failure = "This Node.js does not export Brotli";
    return GT_SERVICE_FAILED;
  }
  int id = 0;
  brotli_codec* codec = gt_handles_open(call->handles, &kind, &id);
  if (!codec)
    return GT_SERVICE_NO_MEMORY;
  codec->handles = call->handles;
  int error = guard(call, codec, begin);
  int result = gt_service_opened(call, id, error == 0);
  return error ? error : result;
}

static int encode(brotli_codec* codec) {
  const gt_service_argument* arguments = codec->call->arguments;
  gt_span in = arguments[GT_CODEC_IN].bytes;
  gt_span out = arguments[GT_CODEC_OUT].bytes;
  const uint8_t* next_in = in.data;
  uint8_t* next_out = out.data;
  size_t room = out.size;
  for (size_t slices = 0; gt_service_reach(codec->call, slices); slices++) {
    size_t rest = in.size - (size_t)codec->progress.read;
    size_t most = codec->is_slow ? gt_min(GT_CODEC_SLICE,
                                          SLOW_FLUSH_SIZE - codec->unflushed)
                                 : GT_SERVICE_SLICE;
    size_t size = gt_min(rest, most);
    BrotliEncoderOperation operation = BROTLI_OPERATION_PROCESS;
    if (most == 0)
      operation = BROTLI_OPERATION_FLUSH;
    else if (size == rest)
      operation = arguments[GT_CODEC_FLUSH].number;
    size_t left = size;
    if (!brotli.encode(codec->encoder, operation, &left, &next_in, &room,
                       &next_out, NULL)) {
      codec->handles->failure = "Compression failed";
      return GT_SERVICE_FAILED;
    }
    codec->progress.read = (int32_t)(next_in - in.data);
    codec->progress.written = (int32_t)(out.size - room);
    // Input that comes with a flush or the end needs no other flush.
    if (operation == BROTLI_OPERATION_PROCESS)
      codec->unflushed += size - left;
    if (brotli.is_finished(codec->encoder))
      return GT_CODEC_ENDED;
    if (brotli.has_output(codec->encoder))
      return GT_CODEC_NEEDS_ROOM;
    if (operation == BROTLI_OPERATION_FLUSH)
      codec->unflushed = 0;
    if (most > 0 && size - left == rest)
      return GT_CODEC_NEEDS_INPUT;
  }
  return GT_SERVICE_FAILED;
}

static int decode(brotli_codec* codec) {
  gt_span in = codec->call->arguments[GT_CODEC_IN].bytes;
  gt_span out = codec->call->arguments[GT_CODEC_OUT].bytes;
  gt_codec_progress* progress = &codec->progress;
  const uint8_t* next_in = in.data;
  uint8_t* next_out = out.data;
  for (size_t slices = 0; gt_service_reach(codec->call, slices); slices++) {
    size_t size = gt_min(in.size - (size_t)progress->read, GT_CODEC_SLICE);
    size_t room = gt_span_slice(out, (size_t)progress->written).size;
    BrotliDecoderResult result =
        brotli.decode(codec->decoder, &size, &next_in, &room, &next_out, NULL);
    progress->read = (int32_t)(next_in - in.data);
    progress->written = (int32_t)(next_out - out.data);
    if (result == BROTLI_DECODER_RESULT_SUCCESS)
      return GT_CODEC_ENDED;
    if (result == BROTLI_DECODER_RESULT_ERROR) {
      progress->error = brotli.error_code(codec->decoder);
      codec->handles->failure = brotli.error_name(progress->error);
      return GT_SERVICE_FAILED;
    }
    if ((size_t)progress->written == out.size)
      return GT_CODEC_NEEDS_ROOM;
    // When it asks for input, it may still hold output that did not fit.
    if (room > 0 && (size_t)progress->read == in.size)
      return GT_CODEC_NEEDS_INPUT;
  }
  return GT_SERVICE_FAILED;
}

int gt_web_run_brotli(const gt_service_call* call) {
  brotli_codec* codec = gt_handles_find(call->handles, &kind,
                                        call->arguments[GT_CODEC_ID].number);
  gt_codec_progress none = {0, 0, -1};
  if (!codec || !(codec->encoder || codec->decoder) ||
      call->arguments[GT_CODEC_FLUSH].number > BROTLI_OPERATION_FINISH)
    return gt_codec_report(call, &none, GT_SERVICE_FAILED);
  codec->progress = none;
  int status = guard(call, codec, codec->encoder ? encode : decode);
  return gt_codec_report(call, &codec->progress, status);
}
