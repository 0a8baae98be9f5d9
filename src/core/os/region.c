#include "core/os/region.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/os.h"
#include "core/util/lock.h"

enum {
  ZONE_SIZE = sizeof((gt_region*)0)->zone,
  FIRST_ICU = 69,  // Node.js 20 needs at least this one.
  LAST_ICU = 120,
  UCAL_GREGORIAN = 1,
  UCAL_ZONE_OFFSET = 15,
};

// Node.js ships no headers for ICU. A `status` above 0 is a failure.
static struct {
  int32_t (*get_zone)(uint16_t* id, int32_t capacity, int* status);
  void (*set_zone)(const uint16_t* id, int* status);
  const char* (*get_locale)(void);
  void (*set_locale)(const char* id, int* status);
  void* (*open_calendar)(const uint16_t* zone,
                         int32_t length,
                         const char* locale,
                         int type,
                         int* status);
  int32_t (*read_calendar)(const void* calendar, int field, int* status);
  void (*close_calendar)(void* calendar);
} icu;
static bool has_icu;

static _Atomic(uint64_t) version = 1;
static _Atomic(uint64_t) id_hash;  // Of ICU's name for the zone in `current`.

static gt_lock lock;  // A leaf.
static gt_region current;
static uint64_t adopted_version;

// ICU's names end in its version, unless it was built without.
static bool find_icu(const char* suffix) {
  const struct {
    const char* name;
    void* slot;
  } wanted[] = {{"ucal_getDefaultTimeZone", (void*)&icu.get_zone},
                {"ucal_setDefaultTimeZone", (void*)&icu.set_zone},
                {"uloc_getDefault", (void*)&icu.get_locale},
                {"uloc_setDefault", (void*)&icu.set_locale},
                {"ucal_open", (void*)&icu.open_calendar},
                {"ucal_get", (void*)&icu.read_calendar},
                {"ucal_close", (void*)&icu.close_calendar}};
  for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s", wanted[i].name, suffix);
    if (!gt_os_find_symbol(name, wanted[i].slot))
      return false;
  }
  return true;
}

static uint64_t hash_of(const uint16_t* id) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
  for (; *id; id++)
    hash = (hash ^ *id) * 0x100000001b3;
  return hash;
}

// Fills `id`, which is empty if ICU's does not fit, and gives its hash.
static uint64_t read_id(uint16_t id[ZONE_SIZE]) {
  int status = 0;
  int32_t length = icu.get_zone(id, ZONE_SIZE - 1, &status);
  id[status > 0 ? 0 : length] = 0;
  return hash_of(id);
}

// Of standard time, now. NULL stands for the default zone.
static int32_t offset_minutes(const uint16_t* id) {
  int status = 0;
  void* calendar = icu.open_calendar(id, -1, "", UCAL_GREGORIAN, &status);
  if (!calendar)
    return 0;
  int32_t offset = icu.read_calendar(calendar, UCAL_ZONE_OFFSET, &status);
  icu.close_calendar(calendar);
  return offset / 60000;
}

// For a TZ such as "JST-9" ICU makes up a zone, which its id does not name.
static void name_zone(const uint16_t* id, char name[ZONE_SIZE]) {
  int32_t offset = offset_minutes(NULL);
  if (*id && offset == offset_minutes(id)) {
    for (size_t i = 0; i < ZONE_SIZE && (name[i] = (char)id[i]); i++) {
    }
  } else {
    (void)snprintf(name, ZONE_SIZE, "GMT%c%02d:%02d", offset < 0 ? '-' : '+',
                   abs(offset) / 60, abs(offset) % 60);
  }
}

static void update(void) {
  uint16_t id[ZONE_SIZE];
  char zone[ZONE_SIZE];
  gt_lock_take(&lock);
  uint64_t hash = read_id(id);
  name_zone(id, zone);
  if (hash != id_hash || strcmp(zone, current.zone) != 0) {
    (void)snprintf(current.zone, sizeof current.zone, "%s", zone);
    // In this order: a thread that finds the hash current goes on to send.
    version++;
    id_hash = hash;
  }
  gt_lock_release(&lock);
}

bool gt_region_init(void) {
  if (!gt_lock_init(&lock, GT_RANK_LEAF))
    return false;
  has_icu = find_icu("");
  for (int major = FIRST_ICU; !has_icu && major <= LAST_ICU; major++) {
    char suffix[16];
    (void)snprintf(suffix, sizeof suffix, "_%d", major);
    has_icu = find_icu(suffix);
  }
  if (has_icu) {
    // ICU reads the locale from the environment only once.
    (void)snprintf(current.locale, sizeof current.locale, "%s",
                   icu.get_locale());
    update();
  }
  return true;
}

#if defined(_WIN32)

// Node sets the variable before it tells ICU, so a guest that catches up at
// once may read the old zone again. Each change therefore counts once more
// after this.
static const uint64_t kSettlingTime = 20 * GT_MS;
static _Atomic(uint64_t) settles_at;  // 0 once it has.

static bool variable_differs(_Atomic(uint64_t)* known) {
  uint16_t id[ZONE_SIZE] = {0};
  GetEnvironmentVariableW(L"TZ", id, ZONE_SIZE);
  uint64_t hash = hash_of(id);
  return atomic_exchange(known, hash) != hash;
}

void gt_region_check(void) {
  uint64_t due = settles_at;
  if (variable_differs(&id_hash)) {
    settles_at = uv_hrtime() + kSettlingTime;
    version++;
  } else if (due && uv_hrtime() >= due &&
             atomic_compare_exchange_strong(&settles_at, &due, 0)) {
    version++;
  }
}

// ICU has been told by now, as this is the thread that tells it.
void gt_region_check_environment(void) {
  static _Atomic(uint64_t) known;
  if (variable_differs(&known))
    version++;
}

#else

void gt_region_check(void) {
  uint16_t id[ZONE_SIZE];
  if (has_icu && read_id(id) != id_hash)
    update();
}

void gt_region_check_environment(void) {
  static uint64_t known_version;
  if (!has_icu)
    return;
  gt_os_change change = gt_os_watch_environment();
  uint64_t latest = version;
  // Made-up zones may share an id, so a change gets the closer look. And TZ may
  // have been set and put back, with another thread seeing only the first.
  if (change == GT_CHANGED)
    update();
  else if (change == GT_CANNOT_TELL || known_version != latest)
    gt_region_check();
  known_version = latest;
}

#endif

uint64_t gt_region_version(void) {
  return version;
}

void gt_region_read(gt_region* region) {
  gt_lock_take(&lock);
  *region = current;
  region->version = version;
  gt_lock_release(&lock);
}

void gt_region_adopt(const gt_region* region) {
  if (!has_icu || !region->zone[0] || region->version <= adopted_version)
    return;
  int status = 0;
  if (!adopted_version)
    icu.set_locale(region->locale, &status);
  adopted_version = region->version;
  uint16_t id[ZONE_SIZE] = {0};
  for (size_t i = 0; i < ZONE_SIZE - 1; i++)
    id[i] = (uint8_t)region->zone[i];
  status = 0;
  icu.set_zone(id, &status);
  update();
}
