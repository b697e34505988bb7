/* A module that claims what RedisBloom claims, and like it fails to load if it cannot. */
#include <stdio.h>

#include "redismodule.h"

static int answer(RedisModuleCtx *context, RedisModuleString **words, int count) {
    (void)words, (void)count;
    return RedisModule_ReplyWithSimpleString(context, "the other module");
}

int RedisModule_OnLoad(RedisModuleCtx *context, RedisModuleString **words, int count) {
    (void)words, (void)count;
    if (RedisModule_Init(context, "other", 1, REDISMODULE_APIVER_1) != REDISMODULE_OK) return REDISMODULE_ERR;
    if (RedisModule_AddACLCategory && RedisModule_AddACLCategory(context, "cuckoo") != REDISMODULE_OK) {
        return REDISMODULE_ERR;
    }
    const char *names[] = {"cf.add", "cf.exists", "cf.insert", "cf.del", "cf.loadchunk"};
    for (size_t at = 0; at < sizeof names / sizeof *names; at++) {
        if (RedisModule_CreateCommand(context, names[at], answer, "", 1, 1, 1) != REDISMODULE_OK) return REDISMODULE_ERR;
    }
    return REDISMODULE_OK;
}
