#include "textflag.h"

#define STEP(lane, offset) \
	MOVOU     lane, X5        \
	PCLMULQDQ $0x00, X4, lane \
	PCLMULQDQ $0x11, X4, X5   \
	MOVOU     offset(SI), X6  \
	PXOR      X5, lane        \
	PXOR      X6, lane

TEXT ·fold(SB), NOSPLIT, $0-32
	MOVQ  state+0(FP), DI
	MOVQ  factors+8(FP), AX
	MOVQ  data+16(FP), SI
	MOVQ  blocks+24(FP), CX
	MOVOU (AX), X4
	MOVOU 0(DI), X0
	MOVOU 16(DI), X1
	MOVOU 32(DI), X2
	MOVOU 48(DI), X3

block:
	STEP(X0, 0)
	STEP(X1, 16)
	STEP(X2, 32)
	STEP(X3, 48)
	ADDQ $64, SI
	DECQ CX
	JNZ  block

	MOVOU X0, 0(DI)
	MOVOU X1, 16(DI)
	MOVOU X2, 32(DI)
	MOVOU X3, 48(DI)
	RET
