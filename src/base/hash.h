/* A fast 64-bit hash of bytes, for names and checksums. It does not resist an adversary, so whoever
 * needs equality compares the bytes as well. Any change within one 8-byte word changes the result. */
#ifndef SLUICE_BASE_HASH_H
#define SLUICE_BASE_HASH_H

#include <stdint.h>
#include <string.h>

/* With either argument fixed, different values of the other give different results. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return hash ^ hash >> 29;
}

/* Continues `hash`, which may start as anything. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t word;
    hash = hash_word(hash, size);
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_word(hash, word);
    }
    word = 0;
    if (size) memcpy(&word, at, size);
    return hash_word(hash, word);
}

#endif
