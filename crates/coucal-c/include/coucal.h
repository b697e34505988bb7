/*
 * coucal: cuckoo filters for C and C++. This file is generated from the Rust source.
 *
 * Errors.    A function that fails returns a status other than COUCAL_OK, and leaves the filter and its
 *            output arguments as they were. coucal_last_error() then gives the cause.
 * Pointers.  A null pointer is refused, except for an array of length 0.
 * Ownership. A filter is yours until you pass it to coucal_free(). Keys, paths and arrays are only
 *            borrowed for the call. Only coucal_view() keeps a pointer that you gave it.
 * Threads.   Any number of calls that take a const filter may run at once. A call that takes a filter
 *            without const must be the only one on that filter. A filter may move between threads.
 * Keys.      Cast a signed integer to uint64_t. In a filter with a key type, text is the key that it spells:
 *            under COUCAL_KEY_U64, "42" is the integer. In any other, text and bytes are one key.
 *            Keys hash as in Rust, Python and the command line, so all of them share files.
 */

#ifndef COUCAL_H
#define COUCAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * A kind of filter: it has a fixed capacity, and can remove.
 */
#define COUCAL_CUCKOO 1

/**
 * A kind of filter: it grows past its first capacity, and can remove.
 */
#define COUCAL_GROWING 2

/**
 * A kind of filter: like COUCAL_CUCKOO, but 30% larger, and a lookup reads one cache line.
 */
#define COUCAL_BLOCKED 3

/**
 * A kind of filter: it cannot remove.
 */
#define COUCAL_BLOOM 4

/**
 * A kind of filter: a Bloom filter that can remove, at four times the size.
 */
#define COUCAL_COUNTING_BLOOM 5

/**
 * A kind of filter: its keys leave by themselves, and it sizes itself. It needs `window_nanoseconds`.
 */
#define COUCAL_EXPIRING 6

/**
 * A layout of a cuckoo, growing or blocked filter: the faster, and the default if it can reach the rate.
 */
#define COUCAL_PACKED 1

/**
 * A layout of those filters that is smaller: by one bit a key, or by four in a blocked filter.
 */
#define COUCAL_SEMI_SORTED 2

/**
 * A key type: text is its bytes. This is the default.
 */
#define COUCAL_KEY_TEXT 1

/**
 * A key type: text is a decimal integer.
 */
#define COUCAL_KEY_U64 2

/**
 * A key type: text is an IPv4 or IPv6 address.
 */
#define COUCAL_KEY_IP 3

/**
 * A key type: text is hexadecimal digits, and the key is the bytes that they spell.
 */
#define COUCAL_KEY_HEX 4

/**
 * A key type: text is a UUID, and the key is its 16 bytes.
 */
#define COUCAL_KEY_UUID 5

/**
 * A key type: text and bytes that differ only in case are one key.
 */
#define COUCAL_KEY_TEXT_IGNORE_CASE 6

/**
 * The outcome of a call. Later versions may add codes.
 */
typedef enum coucal_status {
  COUCAL_OK = 0,
  COUCAL_NULL_POINTER = 1,
  COUCAL_INVALID_ARGUMENT = 2,
  /**
   * The filter has no room for the key.
   */
  COUCAL_FULL = 3,
  COUCAL_OUT_OF_MEMORY = 4,
  /**
   * A file could not be read or written.
   */
  COUCAL_IO = 5,
  /**
   * The bytes are not a filter or a patch, or are damaged, or need a newer version.
   */
  COUCAL_BAD_FILE = 6,
  /**
   * A view cannot change, and not every kind can remove keys or tell the time.
   */
  COUCAL_UNSUPPORTED = 7,
  /**
   * A fault in coucal. Free the filter, and please report it.
   */
  COUCAL_INTERNAL = 8,
  /**
   * The text is not of the filter's key type.
   */
  COUCAL_INVALID_KEY = 9,
  /**
   * The patch is for other contents, or has been applied already.
   */
  COUCAL_WRONG_PATCH = 10,
} coucal_status;

/**
 * A filter of any kind, or a view of a saved one.
 */
typedef struct coucal_filter coucal_filter;

/**
 * The settings of a new filter. Give the first three, and leave any other as zero for its default.
 */
typedef struct coucal_options {
  /**
   * COUCAL_CUCKOO, or another kind.
   */
  uint32_t kind;
  /**
   * How many keys must fit. For an expiring filter, those of one window, or zero if you do not know.
   */
  size_t capacity;
  /**
   * Such as 0.001.
   */
  double false_positive_rate;
  /**
   * One of the COUCAL_KEY_ values.
   */
  uint32_t key_type;
  /**
   * COUCAL_PACKED or COUCAL_SEMI_SORTED.
   */
  uint32_t layout;
  /**
   * For a growing filter, the most keys that you expect. It is no limit.
   */
  size_t grow_to;
  /**
   * The seed of the hash.
   */
  uint64_t seed;
  /**
   * Whether a seed of zero means 0 itself, and not the default.
   */
  bool exact_seed;
  /**
   * For an expiring filter, how long a key lives.
   */
  uint64_t window_nanoseconds;
  /**
   * For an expiring filter, whether time starts at zero and moves only by coucal_advance_to().
   */
  bool manual_clock;
  /**
   * For a growing or expiring filter, the most bytes that it may take.
   */
  size_t memory_limit;
} coucal_options;

/**
 * A key that is a string of bytes, or text.
 */
typedef struct coucal_bytes {
  const uint8_t *data;
  size_t length;
} coucal_bytes;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Stores a key unless it seems present, and says whether it did. It does not renew a key in an expiring filter.
 * Never remove a key that was not stored.
 */
enum coucal_status coucal_insert_unique_u64(struct coucal_filter *filter,
                                            uint64_t key,
                                            bool *stored);

/**
 * The same for bytes.
 */
enum coucal_status coucal_insert_unique_bytes(struct coucal_filter *filter,
                                              const uint8_t *key,
                                              size_t length,
                                              bool *stored);

/**
 * The same for text.
 */
enum coucal_status coucal_insert_unique_text(struct coucal_filter *filter,
                                             const char *key,
                                             size_t length,
                                             bool *stored);

/**
 * Stores a key in an expiring filter for a lifetime of its own, up to the window.
 */
enum coucal_status coucal_insert_for_u64(struct coucal_filter *filter,
                                         uint64_t key,
                                         uint64_t nanoseconds);

/**
 * The same for bytes.
 */
enum coucal_status coucal_insert_for_bytes(struct coucal_filter *filter,
                                           const uint8_t *key,
                                           size_t length,
                                           uint64_t nanoseconds);

/**
 * The same for text.
 */
enum coucal_status coucal_insert_for_text(struct coucal_filter *filter,
                                          const char *key,
                                          size_t length,
                                          uint64_t nanoseconds);

/**
 * Moves an expiring filter's clock to a time since the epoch. An earlier time than the clock's changes nothing.
 */
enum coucal_status coucal_advance_to(struct coucal_filter *filter,
                                     uint64_t nanoseconds);

/**
 * Makes an empty filter for `capacity` keys. Give a secret `seed` if others choose the keys, and otherwise 0,
 * which stands for the default seed.
 */
enum coucal_status coucal_create(uint32_t kind,
                                 size_t capacity,
                                 double false_positive_rate,
                                 uint64_t seed,
                                 struct coucal_filter **filter);

/**
 * The same, with more settings.
 */
enum coucal_status coucal_create_with(const struct coucal_options *options,
                                      struct coucal_filter **filter);

/**
 * Reads a filter file of any kind, and verifies it.
 */
enum coucal_status coucal_load(const char *path, struct coucal_filter **filter);

/**
 * Answers lookups from the bytes of a filter file, at any alignment, without copying them.
 * The bytes must stay alive and unchanged until coucal_free(). With `verify` they are all read once, for
 * the checksum. Without it, a damaged file gives wrong answers, but is never read out of bounds.
 */
enum coucal_status coucal_view(const uint8_t *bytes,
                               size_t length,
                               bool verify,
                               struct coucal_filter **filter);

/**
 * Writes a filter to a file. An old file is replaced in one step, so a crash leaves one or the other.
 */
enum coucal_status coucal_save(const struct coucal_filter *filter,
                               const char *path);

/**
 * How many keys the filter holds, counting copies.
 */
enum coucal_status coucal_len(const struct coucal_filter *filter, size_t *keys);

/**
 * How the filter reads text: one of the COUCAL_KEY_ values.
 */
enum coucal_status coucal_key_type(const struct coucal_filter *filter, uint32_t *key_type);

/**
 * Frees a filter or a view. A null pointer is ignored, as by free().
 */
void coucal_free(struct coucal_filter *filter);

/**
 * Stores one copy of a key. In an expiring filter, it renews the key for a window.
 */
enum coucal_status coucal_insert_u64(struct coucal_filter *filter, uint64_t key);

/**
 * Removes one copy of a key, and says whether there seemed to be one.
 * Only remove keys that you inserted: removing a false positive loses another key.
 */
enum coucal_status coucal_remove_u64(struct coucal_filter *filter, uint64_t key, bool *removed);

/**
 * Says whether a key may be present. "No" is certain, and "yes" is wrong at the filter's rate.
 */
enum coucal_status coucal_contains_u64(const struct coucal_filter *filter,
                                       uint64_t key,
                                       bool *found);

/**
 * Starts loading the memory that a lookup of this key reads, and returns at once. In a large filter, call it as soon
 * as you have the key, and look the key up after other work.
 */
enum coucal_status coucal_prefetch_u64(const struct coucal_filter *filter,
                                       uint64_t key);

/**
 * Looks up `count` keys, several times as fast as one by one. `found` must not overlap the keys.
 */
enum coucal_status coucal_contains_many_u64(const struct coucal_filter *filter,
                                            const uint64_t *keys,
                                            size_t count,
                                            bool *found);

/**
 * As coucal_insert_u64(), for strings of bytes.
 */
enum coucal_status coucal_insert_bytes(struct coucal_filter *filter,
                                       const uint8_t *key,
                                       size_t length);

/**
 * As coucal_remove_u64(), for strings of bytes.
 */
enum coucal_status coucal_remove_bytes(struct coucal_filter *filter,
                                       const uint8_t *key,
                                       size_t length,
                                       bool *removed);

/**
 * As coucal_contains_u64(), for strings of bytes.
 */
enum coucal_status coucal_contains_bytes(const struct coucal_filter *filter,
                                         const uint8_t *key,
                                         size_t length,
                                         bool *found);

/**
 * As coucal_prefetch_u64(), for strings of bytes.
 */
enum coucal_status coucal_prefetch_bytes(const struct coucal_filter *filter,
                                         const uint8_t *key,
                                         size_t length);

/**
 * As coucal_contains_many_u64(), for strings of bytes.
 */
enum coucal_status coucal_contains_many_bytes(const struct coucal_filter *filter,
                                              const struct coucal_bytes *keys,
                                              size_t count,
                                              bool *found);

/**
 * As coucal_insert_u64(), for UTF-8 text, which is parsed if the filter has a key type.
 */
enum coucal_status coucal_insert_text(struct coucal_filter *filter, const char *key, size_t length);

/**
 * As coucal_remove_u64(), for UTF-8 text, which is parsed if the filter has a key type.
 */
enum coucal_status coucal_remove_text(struct coucal_filter *filter,
                                      const char *key,
                                      size_t length,
                                      bool *removed);

/**
 * As coucal_contains_u64(), for UTF-8 text, which is parsed if the filter has a key type.
 */
enum coucal_status coucal_contains_text(const struct coucal_filter *filter,
                                        const char *key,
                                        size_t length,
                                        bool *found);

/**
 * As coucal_prefetch_u64(), for UTF-8 text.
 */
enum coucal_status coucal_prefetch_text(const struct coucal_filter *filter,
                                        const char *key,
                                        size_t length);

/**
 * As coucal_contains_many_u64(), for UTF-8 text, which is parsed if the filter has a key type.
 */
enum coucal_status coucal_contains_many_text(const struct coucal_filter *filter,
                                             const struct coucal_bytes *keys,
                                             size_t count,
                                             bool *found);

/**
 * Makes the patch that gives `old_filter` the contents of `new_filter`. Both are cuckoo, blocked or growing filters
 * with the same settings. Free the bytes with coucal_free_patch().
 */
enum coucal_status coucal_diff(const struct coucal_filter *old_filter,
                               const struct coucal_filter *new_filter,
                               uint8_t **patch,
                               size_t *length);

/**
 * Applies a patch, or changes nothing.
 */
enum coucal_status coucal_apply(struct coucal_filter *filter, const uint8_t *patch, size_t length);

/**
 * Frees what coucal_diff() gave, with the length that it gave. A null pointer is ignored.
 */
void coucal_free_patch(uint8_t *patch, size_t length);

/**
 * The cause of this thread's last failure, or "". It is valid until the thread's next failure. Do not free it.
 */
const char *coucal_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* COUCAL_H */
