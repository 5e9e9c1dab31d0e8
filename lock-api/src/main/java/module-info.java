import org.jspecify.annotations.NullMarked;

/** Distributed locks: the API, the SPI for backends, and the in-process store. */
@NullMarked
module dev.holdfast {
    requires static org.jspecify;

    exports dev.holdfast;
    exports dev.holdfast.spi;

    uses dev.holdfast.spi.Backend;

    provides dev.holdfast.spi.Backend with
            dev.holdfast.mem.MemBackend;
}
