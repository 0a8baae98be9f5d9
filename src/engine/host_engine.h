// What the binding needs from V8 on a host's thread, in N-API's terms.
#ifndef GT_ENGINE_HOST_ENGINE_H_
#define GT_ENGINE_HOST_ENGINE_H_

#include <js_native_api_types.h>

#include "engine/core.h"

namespace gt {

class HostEngine {
 public:
  static constexpr size_t kDispatchArguments = 9;

  // Values are made in the realm of `find_hook`, which the caller keeps alive.
  // NULL if isolates cannot be made in this process.
  static std::unique_ptr<HostEngine> New(napi_value find_hook);
  ~HostEngine();

  static napi_value NewBrand();
  static napi_value NewTypeOf();
  // Runs when the environment ends, by process.exit() too.
  static void AtExit(void (*callback)(void*), void* argument);
  // Makes a full collection of the host's heap, or starts an incremental one.
  static void Collect(bool at_once);
  static void AssumeNoSnapshot();
  static bool SupportsGroups();
  static bool HasInspector();
  static gt_resource* NewGroup();

  // Packs the value into the frame and sends it. False if that threw.
  bool Send(gt_link* link,
            FramePtr frame,
            napi_value value,
            napi_value outgoing,
            napi_value buffers,
            gt_status* status);
  // False if the environment is ending.
  bool Unpack(const gt_frame* frame, uint64_t link_id, napi_value* arguments);
  // The value of a frame that has no references. NULL if reading it threw.
  napi_value Read(const gt_frame* frame);
  // Inside a call from JavaScript. False if that threw.
  bool Dispatch(const gt_frame* frame, uint64_t link_id);

 private:
  struct Realm;

  explicit HostEngine(std::unique_ptr<Realm> realm);

  std::unique_ptr<Realm> realm_;
};

}  // namespace gt

#endif  // GT_ENGINE_HOST_ENGINE_H_
