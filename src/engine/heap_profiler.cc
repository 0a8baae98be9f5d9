#include "engine/heap_profiler.h"

#include <cstring>
#include <utility>

#include "engine/context.h"

namespace gt {
namespace {

using v8::HeapGraphEdge;
using v8::HeapGraphNode;

static_assert(int{GT_EDGE_ELEMENT} == HeapGraphEdge::kElement &&
              int{GT_EDGE_HIDDEN} == HeapGraphEdge::kHidden &&
              int{GT_EDGE_WEAK} == HeapGraphEdge::kWeak);

class WhileWanted final : public v8::ActivityControl {
 public:
  explicit WhileWanted(const gt_guest* guest) : guest_(guest) {}
  ControlOption ReportProgressValue(uint32_t, uint32_t) override {
    return gt_probe_is_wanted(guest_) ? kContinue : kAbort;
  }

 private:
  const gt_guest* guest_;
};

class JsonStream final : public v8::OutputStream {
 public:
  explicit JsonStream(gt_json* json) : json_(json) {}
  void EndOfStream() override {}
  int GetChunkSize() override { return GT_PROBE_CHUNK_SIZE; }
  WriteResult WriteAsciiChunk(char* data, int size) override {
    gt_json_add_bytes(json_, {static_cast<size_t>(size),
                              reinterpret_cast<const uint8_t*>(data)});
    return json_->status == GT_OK ? kContinue : kAbort;
  }

 private:
  gt_json* json_;
};

// Puts a snapshot in the form that core/profile/heap_share.h reads.
class Graph {
 public:
  Graph(v8::Isolate* isolate,
        const v8::HeapSnapshot* snapshot,
        const HeapGraphNode* own_context)
      : isolate_(isolate), snapshot_(snapshot), own_context_(own_context) {}
  ~Graph() { gt_table_clear(&numbers_, nullptr); }

  void WriteShare(gt_json* json) {
    if (!ReadNodes()) {
      gt_json_fail(json, GT_NO_MEMORY);
      return;
    }
    for (uint32_t node = 0; node < count_; node++)
      ReadEdges(node);
    gt_heap_graph graph = {nodes_.get(), edges_.get(), count_,   this,
                           NodeName,     EdgeName,     EdgeIndex};
    gt_heap_share_write(&graph, json);
  }

 private:
  const HeapGraphNode* At(uint32_t node) const {
    return snapshot_->GetNode(static_cast<int>(node));
  }

  Local<Value> LabelOf(uint32_t node, uint32_t edge) const {
    return At(node)->GetChild(static_cast<int>(edge))->GetName();
  }

  gt_heap_role RoleOf(const HeapGraphNode* node) const {
    if (node->GetType() == HeapGraphNode::kSynthetic)
      return GT_HEAP_ROOT;
    if (node == own_context_)
      return GT_HEAP_OWN_CONTEXT;
    if (!own_context_ || node->GetType() != own_context_->GetType())
      return GT_HEAP_OBJECT;
    v8::HandleScope scope(isolate_);
    return node->GetName()->StringEquals(own_context_->GetName())
               ? GT_HEAP_OTHER_CONTEXT
               : GT_HEAP_OBJECT;
  }

  bool ReadNodes() {
    count_ = snapshot_->GetNodesCount();
    nodes_.reset(new (std::nothrow) gt_heap_node[count_ + 1]);
    if (!nodes_)
      return false;
    uint32_t edge_count = 0;
    for (uint32_t i = 0; i < count_; i++) {
      const HeapGraphNode* node = At(i);
      nodes_[i] = {node->GetShallowSize(), node->GetId(), edge_count,
                   static_cast<uint8_t>(node->GetType()),
                   static_cast<uint8_t>(RoleOf(node))};
      edge_count += node->GetChildrenCount();
      if (!gt_table_put(&numbers_, reinterpret_cast<uintptr_t>(node),
                        &nodes_[i]))
        return false;
    }
    nodes_[count_].first_edge = edge_count;
    edges_.reset(new (std::nothrow) gt_heap_edge[edge_count]);
    return edges_ != nullptr;
  }

  void ReadEdges(uint32_t node) {
    const HeapGraphNode* from = At(node);
    for (int i = 0; i < from->GetChildrenCount(); i++) {
      const HeapGraphEdge* edge = from->GetChild(i);
      auto* to = static_cast<gt_heap_node*>(gt_table_get(
          &numbers_, reinterpret_cast<uintptr_t>(edge->GetToNode())));
      edges_[nodes_[node].first_edge + i] = {
          static_cast<uint32_t>(to - nodes_.get()),
          static_cast<uint8_t>(IsFromSymbolKey(from, edge)
                                   ? HeapGraphEdge::kWeak
                                   : edge->GetType())};
    }
  }

  // V8 has a WeakMap's key hold its value, and all guests have the same
  // well-known symbols. The map has an edge to the value too.
  bool IsFromSymbolKey(const HeapGraphNode* from,
                       const HeapGraphEdge* edge) const {
    if (from->GetType() != HeapGraphNode::kSymbol ||
        edge->GetType() != HeapGraphEdge::kInternal)
      return false;
    v8::HandleScope scope(isolate_);
    return !edge->GetName()->StrictEquals(Name(isolate_, "name"));
  }

  gt_bytes Keep(Local<v8::String> name) {
    return {compat::WriteUtf8(isolate_, name, name_, sizeof name_),
            reinterpret_cast<const uint8_t*>(name_)};
  }

  static gt_bytes NodeName(void* source, uint32_t node) {
    auto* self = static_cast<Graph*>(source);
    v8::HandleScope scope(self->isolate_);
    return self->Keep(self->At(node)->GetName());
  }

  static gt_bytes EdgeName(void* source, uint32_t node, uint32_t edge) {
    auto* self = static_cast<Graph*>(source);
    v8::HandleScope scope(self->isolate_);
    return self->Keep(self->LabelOf(node, edge).As<v8::String>());
  }

  static uint32_t EdgeIndex(void* source, uint32_t node, uint32_t edge) {
    auto* self = static_cast<Graph*>(source);
    v8::HandleScope scope(self->isolate_);
    return ToId(self->LabelOf(node, edge));
  }

  v8::Isolate* isolate_;
  const v8::HeapSnapshot* snapshot_;
  const HeapGraphNode* own_context_;  // NULL if the guest has none yet.
  uint32_t count_ = 0;
  std::unique_ptr<gt_heap_node[]> nodes_;
  std::unique_ptr<gt_heap_edge[]> edges_;
  gt_table numbers_ = {};  // From V8's nodes to ours.
  char name_[4096] = {};   // V8 cuts a string to 1,024 characters.
};

const HeapGraphNode* FindContext(v8::Isolate* isolate,
                                 const v8::HeapSnapshot* snapshot,
                                 const gt_guest* guest) {
  if (!guest->own.context)
    return nullptr;
  // V8 looks up any heap object's address, but takes only a Value.
  Local<v8::Context> context = guest->own.context->context.Get(isolate);
  Local<Value> as_value;
  static_assert(sizeof as_value == sizeof context);
  memcpy(static_cast<void*>(&as_value), &context, sizeof context);
  return snapshot->GetNodeById(
      isolate->GetHeapProfiler()->GetObjectId(as_value));
}

const v8::HeapSnapshot* Take(v8::Isolate* isolate,
                             const gt_guest* guest,
                             uint64_t chosen) {
  WhileWanted control(guest);
  v8::HeapProfiler::HeapSnapshotOptions options;
  options.control = &control;
  if (chosen & GT_SNAPSHOT_INTERNALS)
    options.snapshot_mode =
        v8::HeapProfiler::HeapSnapshotMode::kExposeInternals;
  if (chosen & GT_SNAPSHOT_NUMBERS)
    options.numerics_mode =
        v8::HeapProfiler::NumericsMode::kExposeNumericValues;
  return isolate->GetHeapProfiler()->TakeHeapSnapshot(options);
}

}  // namespace

void SendHeapStatistics(gt_engine* engine, gt_guest* guest, uint64_t id) {
  gt_json* json = gt_json_begin(guest, id);
  if (!json)
    return;
  v8::HeapStatistics heap;
  engine->isolate->GetHeapStatistics(&heap);
  // In the order of lib/host/api/profiling.js.
  const char* before = "[";
  for (size_t figure :
       {heap.total_heap_size(), heap.total_heap_size_executable(),
        heap.total_physical_size(), heap.total_available_size(),
        heap.used_heap_size(), heap.heap_size_limit(), heap.malloced_memory(),
        heap.peak_malloced_memory(), heap.does_zap_garbage(),
        heap.number_of_native_contexts(), heap.number_of_detached_contexts(),
        heap.total_global_handles_size(), heap.used_global_handles_size(),
        heap.external_memory()})
    gt_json_number(json, std::exchange(before, ","),
                   static_cast<int64_t>(figure));
  gt_json_add(json, "]");
  gt_json_end(json);
}

// It is all written at once, and waits in the core. V8 cannot pause in that, so
// to wait for the reader would be to stop the guest for as long.
void SendHeapSnapshot(gt_engine* engine,
                      gt_guest* guest,
                      uint64_t id,
                      uint64_t options) {
  gt_json* json = gt_json_begin(guest, id);
  if (!json)
    return;
  v8::Isolate* isolate = engine->isolate;
  const v8::HeapSnapshot* snapshot = Take(isolate, guest, options);
  JsonStream stream(json);
  if (!snapshot)
    gt_json_fail(json, GT_NO_MEMORY);
  else if (engine->shared)
    Graph(isolate, snapshot, FindContext(isolate, snapshot, guest))
        .WriteShare(json);
  else
    snapshot->Serialize(&stream);
  if (snapshot)
    const_cast<v8::HeapSnapshot*>(snapshot)->Delete();
  gt_json_end(json);
  gt_os_return_free_memory();
}

}  // namespace gt
