/* Tokens (internal.h): one byte of a buffer for each sequence in use. Nothing reads their values. */
#include "internal.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_TOKENS = 4096 };

struct token_page {
    token_page *older;
    slc_mpi *mpi;
    slc_buffer *buffer;
    char bytes[PAGE_TOKENS];
};

typedef struct known_token {
    sequence of; /* first, so that a sequence serves as a key */
    uint32_t offset;
    slc_buffer *buffer;
} known_token;

static int compare(const void *a, const void *b) { return memcmp(a, b, sizeof(sequence)); }

static void free_page(void *data) {
    token_page *page = data;
    drop_reference(page->mpi);
    free(page);
}

static slc_status add_page(slc_mpi *mpi) {
    token_page *page = calloc(1, sizeof *page);
    if (!page) return refuse(SLC_NO_MEMORY, "out of host memory");
    page->older = mpi->pages;
    page->mpi = mpi;
    slc_wrap_options options = {.cleanup = {free_page, page}};
    slc_status status = slc_buffer_wrap(mpi->context, PAGE_TOKENS, page->bytes, &options, &page->buffer);
    if (status) {
        free(page);
        return status;
    }
    atomic_fetch_add(&mpi->references, 1);
    mpi->pages = page;
    mpi->token_count = 0;
    return SLC_OK;
}

static slc_status add_token(slc_mpi *mpi, sequence of, known_token **added) {
    slc_status status = !mpi->pages || mpi->token_count == PAGE_TOKENS ? add_page(mpi) : SLC_OK;
    if (status) return status;
    *added = malloc(sizeof **added);
    if (*added) **added = (known_token){of, (uint32_t)mpi->token_count++, mpi->pages->buffer};
    if (*added && tsearch(*added, &mpi->tokens, compare)) return SLC_OK;
    free(*added);
    return refuse(SLC_NO_MEMORY, "out of host memory");
}

slc_status find_token(slc_mpi *mpi, sequence of, slc_arg *token) {
    pthread_mutex_lock(&mpi->token_lock);
    known_token **node = tfind(&of, &mpi->tokens, compare), *found = node ? *node : NULL;
    slc_status status = found ? SLC_OK : add_token(mpi, of, &found);
    pthread_mutex_unlock(&mpi->token_lock);
    /* SLC_WRITE reads too, which is what passes a failure on. */
    if (!status) *token = slc_part(found->buffer, SLC_WRITE, found->offset, 1);
    return status;
}

slc_status wait_for_tokens(slc_mpi *mpi) {
    slc_status status = SLC_OK;
    for (token_page *page = mpi->pages; page && !status; page = page->older) {
        void *mapped;
        status = slc_map(page->buffer, SLC_DISCARD, 0, SLC_TO_END, &mapped);
        if (!status) status = slc_unmap(page->buffer, mapped);
    }
    return status;
}

void release_tokens(slc_mpi *mpi) {
    tdestroy(mpi->tokens, free);
    for (token_page *page = mpi->pages, *older; page; page = older) {
        older = page->older;
        slc_release(page->buffer);
    }
}
