package dev.holdfast.tck;

class MemTckTest extends LockTck {
    @Override
    protected String url() {
        return "mem:";
    }
}
