# Builds the C core with the scripted engine, and runs its tests under each
# sanitizer. `make thread ONLY=port` runs the tests whose names contain "port".
ROOT := ../..
OUT := $(ROOT)/build/core-tests
SOURCES := $(patsubst $(ROOT)/%,%,$(wildcard $(ROOT)/src/core/*.c $(ROOT)/src/core/*/*.c)) \
           $(addprefix test/core/,$(wildcard *.c))

# The limits are small, so that the ring wraps and the cap on carriers is met.
FLAGS := -std=c11 -D_GNU_SOURCE -I$(ROOT)/src -g -O1 -Wall -Wextra -pthread \
         -DGT_DEBUG -DGT_MAX_ISOLATES=256 -DGT_SPARE_CARRIERS=8 -DGT_MAX_ABANDONED=8 $(CFLAGS)
thread_FLAGS := -fsanitize=thread
address_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: all thread address
all: thread address

define variant
$(1): $(OUT)/$(1)/run
	TSAN_OPTIONS='halt_on_error=1 atexit_sleep_ms=0 second_deadlock_stack=1' $$< $(ONLY)

$(OUT)/$(1)/run: $(SOURCES:%.c=$(OUT)/$(1)/%.o)
	@$(CC) $(FLAGS) $($(1)_FLAGS) $$^ -Wl,--wrap=gt_link_cancel,--wrap=gt_os_lock_down,--wrap=gt_os_yield,--wrap=gt_scheduler_submit,--wrap=uv_thread_create_ex -luv -o $$@

$(OUT)/$(1)/%.o: $(ROOT)/%.c Makefile
	@mkdir -p $$(@D)
	@$(CC) $(FLAGS) $($(1)_FLAGS) -MMD -MP -c $$< -o $$@

-include $(SOURCES:%.c=$(OUT)/$(1)/%.d)
endef

$(eval $(call variant,thread))
$(eval $(call variant,address))
