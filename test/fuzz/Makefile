# Fuzzes the parsers of untrusted bytes with libFuzzer, each from the same seeds
# every time. `make estimate RUNS=-1 SEED=0` runs one until it is stopped.
ROOT := ../..
OUT := $(ROOT)/build/fuzz
SEED := 1

wire_SOURCES := process/wire.c message/frame.c memory/quota.c message/resource.c
clone_weight_SOURCES := message/clone_weight.c message/expansion.c message/reading_time.c memory/estimate.c
estimate_SOURCES := memory/estimate.c
wire: RUNS := 300000
clone_weight: RUNS := 30000
estimate: RUNS := 60000

FUZZERS := wire clone_weight estimate
.PHONY: all $(FUZZERS)
all: $(FUZZERS)

$(FUZZERS):
	@rm -rf $(OUT)/$@-corpus && mkdir -p $(OUT)/$@-corpus
	@node write-seeds.js $@ $(OUT)/$@-corpus
	clang -std=c11 -D_GNU_SOURCE -I$(ROOT)/src -g -O1 -Wall -Wextra -fsanitize=fuzzer,address,undefined \
	  -fno-sanitize-recover=all $@_fuzzer.c $(addprefix $(ROOT)/src/core/,$($@_SOURCES)) -o $(OUT)/$@
	$(OUT)/$@ -runs=$(RUNS) -seed=$(SEED) -max_len=512 -len_control=0 -use_value_profile=1 -reload=0 -timeout=10 \
	  -verbosity=0 -print_final_stats=1 -artifact_prefix=$(OUT)/$@- $(OUT)/$@-corpus
