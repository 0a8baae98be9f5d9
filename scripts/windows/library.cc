// What the addon needs of the C++ library, under the names of Microsoft's ABI.
// MinGW's own build of that library has other names, and serves where it can.
#include <windows.h>

#include <climits>
#include <cstdlib>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

// V8 and the addon free each other's objects, and Node's are on this heap.
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  return HeapAlloc(GetProcessHeap(), 0, size);
}
void* operator new[](size_t size, const std::nothrow_t&) noexcept {
  return operator new(size, std::nothrow);
}
void* operator new(size_t size) {
  void* block = operator new(size, std::nothrow);
  if (!block)
    std::abort();
  return block;
}
void* operator new[](size_t size) {
  return operator new(size);
}
void operator delete(void* block) noexcept {
  HeapFree(GetProcessHeap(), 0, block);
}
void operator delete(void* block, size_t) noexcept {
  operator delete(block);
}
void operator delete[](void* block) noexcept {
  operator delete(block);
}
void operator delete[](void* block, size_t) noexcept {
  operator delete(block);
}

extern "C" {
int _fltused;

// A function's static variable is set up between these two, if the first sets
// its guard to -1. Code calls the first while the guard is over the epoch.
__thread int _Init_thread_epoch = INT_MIN;
static std::recursive_mutex statics_lock;

void _Init_thread_header(int* guard) {
  statics_lock.lock();
  if (*guard == 0)
    *guard = -1;
  else
    statics_lock.unlock();
}

void _Init_thread_footer(int* guard) {
  *guard = INT_MIN;
  statics_lock.unlock();
}

void __once_proxy() {
  std::__once_call();
}

void _ZNSt8__detail15_List_node_base7_M_hookEPS0_(void*, void*);
void _ZNSt8__detail15_List_node_base9_M_unhookEv(void*);
void _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_(void*, void*, void*);
}

namespace std {

const nothrow_t nothrow{};
__thread void* __once_callable;
__thread void (*__once_call)();

void __throw_bad_alloc() {
  abort();
}
void __throw_bad_array_new_length() {
  abort();
}
void __throw_length_error(const char*) {
  abort();
}
void __throw_logic_error(const char*) {
  abort();
}
void __throw_system_error(int) {
  abort();
}

// Nothing here throws, and Node has a library of its own.
terminate_handler set_terminate(terminate_handler) noexcept {
  return nullptr;
}

bool _Sp_make_shared_tag::_S_eq(const type_info&) noexcept {
  return false;
}

namespace __detail {

void _List_node_base::_M_hook(_List_node_base* const next) noexcept {
  _ZNSt8__detail15_List_node_base7_M_hookEPS0_(this, next);
}
void _List_node_base::_M_unhook() noexcept {
  _ZNSt8__detail15_List_node_base9_M_unhookEv(this);
}
void _List_node_base::_M_transfer(_List_node_base* const first,
                                  _List_node_base* const last) noexcept {
  _ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_(this, first, last);
}

size_t _Prime_rehash_policy::_M_next_bkt(size_t least) const {
  return least | 1;
}

pair<bool, size_t> _Prime_rehash_policy::_M_need_rehash(size_t buckets,
                                                        size_t count,
                                                        size_t added) const {
  return {count + added > buckets, _M_next_bkt(2 * (count + added))};
}

}  // namespace __detail
}  // namespace std
