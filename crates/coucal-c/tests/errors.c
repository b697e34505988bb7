/* Every kind of filter and of failure, as a C program meets them: errors FILE */
#undef NDEBUG
#include <assert.h>
#include <coucal.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    assert(argc == 2);
    coucal_filter *filter = NULL, *opened = NULL;
    bool found = false, answers[3];
    size_t keys;
    for (uint32_t kind = COUCAL_CUCKOO; kind <= COUCAL_COUNTING_BLOOM; kind++) {
        assert(coucal_create(kind, 10, 0.001, 7, &filter) == COUCAL_OK);
        assert(!coucal_insert_u64(filter, (uint64_t)-1) && !coucal_insert_u64(filter, 5) && !coucal_insert_bytes(filter, NULL, 0));
        assert(!coucal_save(filter, argv[1]) && !coucal_load(argv[1], &opened));
        assert(!coucal_contains_many_u64(opened, (uint64_t[]){UINT64_MAX, 5, 6}, 3, answers) && answers[0] && answers[1] && !answers[2]);
        assert(!coucal_contains_u64(opened, 6, &found) && !found);
        assert(!coucal_contains_bytes(opened, (const uint8_t *)"", 0, &found) && found);
        assert(coucal_remove_u64(opened, 5, &found) == (kind == COUCAL_BLOOM ? COUCAL_UNSUPPORTED : COUCAL_OK));
        assert(!coucal_len(opened, &keys) && keys == (kind == COUCAL_BLOOM ? 3 : 2));
        coucal_free(opened);
        coucal_free(filter);
    }

    uint8_t *patch;
    size_t patch_length;
    assert(!coucal_create(COUCAL_CUCKOO, 10, 0.001, 7, &filter) && !coucal_create(COUCAL_CUCKOO, 10, 0.001, 7, &opened));
    assert(!coucal_insert_u64(opened, 5) && !coucal_diff(filter, opened, &patch, &patch_length));
    assert(coucal_apply(filter, patch, patch_length - 1) == COUCAL_BAD_FILE && !coucal_apply(filter, patch, patch_length));
    assert(!coucal_contains_u64(filter, 5, &found) && found && coucal_apply(filter, patch, patch_length) == COUCAL_WRONG_PATCH);
    coucal_free_patch(patch, patch_length);
    coucal_free(opened);
    coucal_free(filter);

    uint32_t key_type;
    coucal_options options = {.kind = COUCAL_CUCKOO, .capacity = 100, .false_positive_rate = 0.001, .key_type = COUCAL_KEY_U64, .layout = COUCAL_SEMI_SORTED};
    assert(!coucal_create_with(&options, &filter) && !coucal_key_type(filter, &key_type) && key_type == COUCAL_KEY_U64);
    for (int copy = 0; copy < 100; copy++) assert(!coucal_insert_text(filter, "042", 3));
    assert(!coucal_prefetch_u64(filter, 42) && !coucal_prefetch_text(filter, "4x", 2) && !coucal_prefetch_bytes(filter, NULL, 0));
    assert(coucal_prefetch_u64(NULL, 42) == COUCAL_NULL_POINTER && coucal_prefetch_text(filter, NULL, 2) == COUCAL_NULL_POINTER);
    assert(!coucal_contains_u64(filter, 42, &found) && found);
    assert(!coucal_contains_bytes(filter, (const uint8_t *)"42", 2, &found) && !found);
    assert(coucal_insert_text(filter, "4x", 2) == COUCAL_INVALID_KEY && strstr(coucal_last_error(), "whole number"));
    coucal_free(filter);
    options.kind = COUCAL_BLOCKED;
    options.false_positive_rate = 1e-6;
    assert(!coucal_create_with(&options, &filter) && !coucal_insert_text(filter, "7", 1) && !coucal_remove_u64(filter, 7, &found) && found);
    coucal_free(filter);
    options.kind = COUCAL_BLOOM;
    assert(coucal_create_with(&options, &filter) == COUCAL_INVALID_ARGUMENT && strstr(coucal_last_error(), "layout"));

    assert(coucal_create(COUCAL_EXPIRING, 10, 0.001, 0, &filter) == COUCAL_INVALID_ARGUMENT && strstr(coucal_last_error(), "window"));
    coucal_options expiring = {.kind = COUCAL_EXPIRING, .false_positive_rate = 0.001, .window_nanoseconds = 8000, .manual_clock = true};
    assert(!coucal_create_with(&expiring, &filter) && !coucal_insert_for_text(filter, "brief", 5, 1000));
    for (uint64_t key = 0; key < 5000; key++) assert(!coucal_insert_u64(filter, key));
    assert(coucal_insert_for_u64(filter, 1, 8001) == COUCAL_INVALID_ARGUMENT && coucal_remove_u64(filter, 1, &found) == COUCAL_UNSUPPORTED);
    assert(!coucal_advance_to(filter, 8000) && !coucal_insert_unique_u64(filter, 7, &found) && !found);
    assert(!coucal_insert_unique_bytes(filter, (const uint8_t *)"brief", 5, &found) && found);
    assert(!coucal_advance_to(filter, 9000) && !coucal_len(filter, &keys) && keys == 1);
    coucal_free(filter);

    assert(!coucal_create(COUCAL_BLOOM, 1000, 0.001, 0, &filter));
    for (keys = 0; keys < 20000 && coucal_insert_u64(filter, keys) == COUCAL_OK;) keys++;
    assert(keys >= 1000 && keys < 1100 && coucal_insert_u64(filter, keys) == COUCAL_FULL && !coucal_insert_u64(filter, 0));
    coucal_free(filter);

    assert(coucal_create(99, 10, 0.01, 0, &filter) == COUCAL_INVALID_ARGUMENT);
    assert(coucal_create(COUCAL_CUCKOO, 10, 2, 0, &filter) == COUCAL_INVALID_ARGUMENT && strstr(coucal_last_error(), "rate"));
    assert(coucal_create(COUCAL_CUCKOO, 10, 0.01, 0, NULL) == COUCAL_NULL_POINTER);
    assert(coucal_load("/no/such/file", &opened) == COUCAL_IO && coucal_load(NULL, &opened) == COUCAL_NULL_POINTER);
    assert(coucal_insert_u64(NULL, 1) == COUCAL_NULL_POINTER && strstr(coucal_last_error(), "filter"));

    assert(!coucal_create(COUCAL_CUCKOO, 10, 0.01, 0, &filter));
    assert(coucal_contains_many_u64(filter, NULL, 1, answers) == COUCAL_NULL_POINTER);
    assert(coucal_contains_many_bytes(filter, &(coucal_bytes){NULL, 1}, 1, answers) == COUCAL_NULL_POINTER);
    assert(coucal_contains_many_u64(filter, NULL, 0, NULL) == COUCAL_OK);
    uint64_t stored = 0;
    while (coucal_insert_u64(filter, stored) == COUCAL_OK) stored++;
    assert(coucal_insert_u64(filter, stored) == COUCAL_FULL && !coucal_save(filter, argv[1]));
    coucal_free(filter);

    uint8_t bytes[4096];
    FILE *file = fopen(argv[1], "rb");
    size_t length = fread(bytes + 1, 1, sizeof bytes - 1, file);
    fclose(file);
    assert(coucal_view(bytes + 1, length - 1, true, &opened) == COUCAL_BAD_FILE);
    assert(!coucal_view(bytes + 1, length, true, &opened) && coucal_insert_u64(opened, 1) == COUCAL_UNSUPPORTED);
    while (stored-- > 0) assert(!coucal_contains_u64(opened, stored, &found) && found);
    coucal_free(opened);
    coucal_free(NULL);
}
