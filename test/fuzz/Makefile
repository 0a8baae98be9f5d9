# Fuzzes the reader of a helper's messages with libFuzzer. `make RUNS=-1 SEED=0`
# goes on until it is stopped.
ROOT := ../..
OUT := $(ROOT)/build/fuzz
RUNS := 300000
SEED := 1
SOURCES := wire_fuzzer.c $(addprefix $(ROOT)/src/core/,process/wire.c message/frame.c memory/quota.c message/resource.c)

.PHONY: run
run:
	@mkdir -p $(OUT)
	clang -std=c11 -D_GNU_SOURCE -I$(ROOT)/src -g -O1 -Wall -Wextra -fsanitize=fuzzer,address,undefined \
	  -fno-sanitize-recover=all $(SOURCES) -o $(OUT)/wire
	$(OUT)/wire -runs=$(RUNS) -seed=$(SEED) -max_len=512 -len_control=0 -use_value_profile=1 -verbosity=0 \
	  -print_final_stats=1 -artifact_prefix=$(OUT)/
