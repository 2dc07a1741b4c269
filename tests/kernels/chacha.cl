/* ChaCha20's key stream, a block of 64 bytes a work-item: integer code unrolled by macros. */

typedef struct { uint key[8], nonce[3]; } cipher_t;

#define HALF(a, b, d, bits) x[a] += x[b]; x[d] = rotate(x[d] ^ x[a], (uint)(bits))
#define QR(a, b, c, d) { HALF(a, b, d, 16); HALF(c, d, b, 12); HALF(a, b, d, 8); HALF(c, d, b, 7); }

__kernel void chacha20(__constant cipher_t *cipher, __global uint *stream)
{
	const uint gid = get_global_id(0);
	uint start[16] = { 0x61707865, 0x3320646eU, 0x79622d32u, 0x6B206574 }, x[16];
	int i;

	for (i = 0; i < 8; i++) start[4 + i] = cipher->key[i];
	start[12] = gid;
	for (i = 0; i < 3; i++) start[13 + i] = cipher->nonce[i];
	for (i = 0; i < 16; i++) x[i] = start[i];

	i = 10;
	do {
		QR(0, 4,  8, 12) QR(1, 5,  9, 13) QR(2, 6, 10, 14) QR(3, 7, 11, 15)
		QR(0, 5, 10, 15) QR(1, 6, 11, 12) QR(2, 7,  8, 13) QR(3, 4,  9, 14)
	} while (--i);

#pragma unroll 16
	for (i = 0; i < 16; i++) stream[gid * 16 + i] = x[i] + start[i];
}
