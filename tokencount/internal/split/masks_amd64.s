//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The block is in X0 to X3. Each test leaves 0xFF in the matching bytes of X4 to X7.

// SPLAT sets every byte of reg.
#define SPLAT(value, reg) \
	MOVL   $((value)*0x01010101), AX; \
	MOVQ   AX, reg;                   \
	PSHUFD $0, reg, reg

#define EQUAL(char) \
	SPLAT(char, X8);             \
	MOVO X0, X4; PCMPEQB X8, X4; \
	MOVO X1, X5; PCMPEQB X8, X5; \
	MOVO X2, X6; PCMPEQB X8, X6; \
	MOVO X3, X7; PCMPEQB X8, X7

// BETWEEN moves the range to the top of the signed bytes, where one comparison finds it.
#define BETWEEN(low, high) \
	SPLAT(127-high, X8);                       \
	SPLAT(126-high+low, X9);                   \
	MOVO X0, X4; PADDB X8, X4; PCMPGTB X9, X4; \
	MOVO X1, X5; PADDB X8, X5; PCMPGTB X9, X5; \
	MOVO X2, X6; PADDB X8, X6; PCMPGTB X9, X6; \
	MOVO X3, X7; PADDB X8, X7; PCMPGTB X9, X7

// GATHER puts the top bit of each byte of four registers into AX.
#define GATHER(a, b, c, d) \
	PMOVMSKB a, AX; \
	PMOVMSKB b, BX; \
	PMOVMSKB c, CX; \
	PMOVMSKB d, DX; \
	SHLQ $16, BX;   \
	SHLQ $32, CX;   \
	SHLQ $48, DX;   \
	ORQ  BX, AX;    \
	ORQ  DX, CX;    \
	ORQ  CX, AX

#define MATCHES GATHER(X4, X5, X6, X7)

// func classifySSE2(m *masks, block string)
TEXT ·classifySSE2(SB), NOSPLIT, $0-24
	MOVQ  m+0(FP), DI
	MOVQ  block_base+8(FP), SI
	MOVOU (SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3

	GATHER(X0, X1, X2, X3)
	MOVQ AX, masks_high(DI)

	BETWEEN(0x41, 0x5A) // A-Z
	MATCHES
	MOVQ AX, masks_upper(DI)

	BETWEEN(0x61, 0x7A) // a-z
	MATCHES
	MOVQ AX, masks_lower(DI)

	BETWEEN(0x30, 0x39) // 0-9
	MATCHES
	MOVQ AX, masks_digit(DI)

	EQUAL(0x20) // blank
	MATCHES
	MOVQ AX, masks_blank(DI)
	MOVQ AX, R8
	BETWEEN(0x09, 0x0D) // \t to \r
	MATCHES
	ORQ  R8, AX
	MOVQ AX, masks_space(DI)

	EQUAL(0x0A) // \n
	MATCHES
	MOVQ AX, R8
	EQUAL(0x0D) // \r
	MATCHES
	ORQ  R8, AX
	MOVQ AX, masks_newline(DI)

	EQUAL(0x27) // '
	MATCHES
	MOVQ AX, masks_apostrophe(DI)

	EQUAL(0x2F) // /
	MATCHES
	MOVQ AX, masks_slash(DI)
	RET
