package dev.holdfast.redis;

/** Where a server listens. An IPv6 host has no brackets. */
record Address(String host, int port) {
    Address {
        host = host.replace("[", "").replace("]", "");
        if (port < 0 || port > 65_535) {
            throw new IllegalArgumentException("No port has the number " + port);
        }
    }

    /** Reads {@code host:port}, and throws {@link IllegalArgumentException} for anything else. */
    static Address parse(String text) {
        int colon = text.lastIndexOf(':');
        if (colon < 0) {
            throw new IllegalArgumentException("An address needs a port");
        }
        return new Address(text.substring(0, colon), Integer.parseInt(text.substring(colon + 1)));
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
