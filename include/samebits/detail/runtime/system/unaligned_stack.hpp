// GCC for Windows moves vectors to and from the stack with instructions that need more alignment than it gives the
// stack (its bug 54412). These macros have the assembler emit the unaligned forms, which do the same and are as fast.
#pragma once

#if defined(_WIN32) && defined(__x86_64__) && !defined(__clang__)
#define SAMEBITS_IN_PLACE_OF(aligned, unaligned) ".macro " aligned " operands:vararg\n" unaligned " \\operands\n.endm\n"
__asm__(".ifndef samebits_moves_unaligned\n.set samebits_moves_unaligned, 1\n"  //
        SAMEBITS_IN_PLACE_OF("vmovaps", "vmovups")                              //
        SAMEBITS_IN_PLACE_OF("vmovapd", "vmovupd")                              //
        SAMEBITS_IN_PLACE_OF("vmovdqa", "vmovdqu")                              //
        SAMEBITS_IN_PLACE_OF("vmovdqa32", "vmovdqu32")                          //
        SAMEBITS_IN_PLACE_OF("vmovdqa64", "vmovdqu64")                          //
        ".endif");
#undef SAMEBITS_IN_PLACE_OF
#endif
