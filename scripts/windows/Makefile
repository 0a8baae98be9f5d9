# Builds the addon for Windows x64 on Debian, for tests under Wine. scripts/test-windows.sh gives
# NODE_EXE, NODE_HEADERS, OUT and BINARY, and runs this from the project's root.
#
# Node's C++ has Microsoft's ABI, which clang speaks. Microsoft's headers are not free, so MinGW's stand in.
MINGW := /usr/x86_64-w64-mingw32
GCC := $(wildcard /usr/lib/gcc/x86_64-w64-mingw32/*-posix)
SOURCES := $(shell node scripts/list-sources.js) scripts/windows/library.cc
OBJECTS := $(SOURCES:%=$(OUT)/%.o)

FLAGS := --target=x86_64-pc-windows-msvc -fno-ms-compatibility -fms-compatibility-version=0 -fgnuc-version=12 \
  -D__MINGW32__ -D__MINGW64__ -D_UCRT -nostdlibinc -idirafter $(MINGW)/include -O2 -Wall -Wextra -Werror -Wno-missing-braces -MMD -MP \
  -DNOMINMAX -DWIN32_LEAN_AND_MEAN -DUSING_V8_SHARED -DUSING_UV_SHARED -DBUILDING_NODE_EXTENSION \
  -DNAPI_VERSION=9 -DNAPI_DISABLE_CPP_EXCEPTIONS -DGT_VERSION=$(shell node -p "require('./package.json').version") \
  -Isrc -isystem $(NODE_HEADERS) -isystem node_modules/node-addon-api
# windows.h brings in the intrinsics of every processor, which is most of each file's time. With this name
# defined, clang's headers declare only those of the target.
FLAGS += -D__SCE__
CXX_FLAGS := -std=c++20 -fno-exceptions -fno-rtti \
  -isystem $(OUT)/include -isystem $(GCC)/include/c++ -isystem $(GCC)/include/c++/x86_64-w64-mingw32

# Wine 8 crashes on the libraries' debugging information when Node makes a report.
$(BINARY): $(OBJECTS) $(OUT)/node.lib
	@mkdir -p $(@D)
	ld.lld-19 -m i386pep --shared -e DllMainCRTStartup --exclude-all-symbols --strip-all -o $@ $(MINGW)/lib/dllcrt2.o $^ \
	  -Xlink=-alternatename:__chkstk=___chkstk_ms -Xlink=-alternatename:_setjmp=__intrinsic_setjmpex \
	  -L$(MINGW)/lib -L$(GCC) -static -lstdc++ -lwinpthread -lmingw32 -lgcc -lmingwex -lucrt -lkernel32

$(OUT)/%.c.o: %.c
	@mkdir -p $(@D)
	$(COMPILER_CACHE) clang-19 $(FLAGS) -std=c11 -c $< -o $@

$(OUT)/%.cc.o: %.cc $(OUT)/include/bits/shared_ptr_base.h $(OUT)/include/string_view
	@mkdir -p $(@D)
	$(COMPILER_CACHE) clang++-19 $(FLAGS) $(CXX_FLAGS) -c $< -o $@

# V8 and the addon share std::shared_ptr. The two libraries lay its counts out alike, but
# Microsoft's has the destructor as its third virtual function, and not its first.
$(OUT)/include/bits/shared_ptr_base.h: $(GCC)/include/c++/bits/shared_ptr_base.h
	@mkdir -p $(@D)
	perl -0pe 's/(virtual\s+~_Sp_counted_base\(\) noexcept\s+\{ \})(.*?\{ delete this; \})/$$2\n$$1/s or die' $< >$@

# They share std::string_view too, whose two fields Microsoft's has the other way round.
$(OUT)/include/string_view: $(GCC)/include/c++/string_view
	@mkdir -p $(@D)
	perl -0pe 's/(size_t\s+_M_len;)(\s+)(const _CharT\* _M_str;)/$$3$$2$$1/ or die' $< >$@

$(OUT)/node.lib: $(NODE_EXE)
	@mkdir -p $(@D)
	{ echo EXPORTS; llvm-readobj-19 --coff-exports $< | awk '$$1 == "Name:" { print $$2 }'; } >$(OUT)/node.def
	llvm-dlltool-19 -m i386:x86-64 -D node.exe -d $(OUT)/node.def -l $@

-include $(OBJECTS:.o=.d)
