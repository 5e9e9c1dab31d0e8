package dev.holdfast.runtime;

/**
 * Makes a call that takes several steps on its caller's stack overflow before the first of them, or not at all. An overflow
 * between two steps would leave a hold that nobody can close, or a wait that nothing ends.
 */
public final class Headroom {
    /** About 8 KB once compiled, and three times that in the interpreter. */
    private static final int FRAMES = 96;

    private Headroom() {}

    /** Throws {@link StackOverflowError} unless the stack has room for such a call, and for closing what it returns. */
    public static void require() {
        var _ = descend(FRAMES, 1, 2, 3, 4, 5, 6, 7, 8);
    }

    /** Each argument is used after the inner call, so that a compiler must keep it in the frame. */
    private static long descend(int frames, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (frames == 0) {
            return a;
        }
        long inner = descend(frames - 1, b, c, d, e, f, g, h, a);
        return ((((inner + a) * b + c) * d + e) * f + g) * h;
    }
}
