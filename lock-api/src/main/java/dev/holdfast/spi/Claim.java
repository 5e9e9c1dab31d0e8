package dev.holdfast.spi;

/**
 * One client's request for one name.
 *
 * @param name the lock
 * @param id unique for ever: {@link StoreConfig#clientId}, a dot, and up to 13 lower-case letters and digits
 * @param mode what it can be held beside
 * @param details who asked, as printable ASCII with no spaces, commonly 100 bytes and at most 32,000. Store it as it
 *     is, where the store's own tools can show it
 */
public record Claim(Name name, String id, Mode mode, String details) {}
