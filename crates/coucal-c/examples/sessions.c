/* Keeps session names in a filter, and saves it: sessions FILE */
#include <coucal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(coucal_status status) {
    if (status != COUCAL_OK) {
        fprintf(stderr, "coucal: %s\n", coucal_last_error());
        exit(1);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: sessions FILE\n", stderr), 2;
    const char *names[] = {"s:9f3c", "s:41aa"};
    coucal_filter *sessions;
    check(coucal_create(COUCAL_CUCKOO, 1000, 0.001, 0, &sessions));

    coucal_bytes keys[2];
    for (size_t at = 0; at < 2; at++) {
        keys[at] = (coucal_bytes){(const uint8_t *)names[at], strlen(names[at])};
        check(coucal_insert_bytes(sessions, keys[at].data, keys[at].length));
    }
    bool removed, found[2];
    check(coucal_remove_bytes(sessions, keys[1].data, keys[1].length, &removed));
    check(coucal_contains_many_bytes(sessions, keys, 2, found));
    for (size_t at = 0; at < 2; at++) printf("%s: %s\n", names[at], found[at] ? "maybe" : "no");

    check(coucal_save(sessions, argv[1]));
    coucal_free(sessions);
}
