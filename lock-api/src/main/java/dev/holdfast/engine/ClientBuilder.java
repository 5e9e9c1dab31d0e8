package dev.holdfast.engine;

import dev.holdfast.*;
import java.util.List;

public final class ClientBuilder implements LockClient.Builder {
    public static List<BackendInfo> backends() {
        throw new UnsupportedOperationException();
    }

    @Override
    public LockClient.Builder load() {
        return this;
    }

    @Override
    public LockClient.Builder load(java.nio.file.Path file) {
        return this;
    }

    @Override
    public LockClient.Builder set(String key, String value) {
        return this;
    }

    @Override
    public LockClient.Builder url(String url) {
        return this;
    }

    @Override
    public LockClient.Builder lease(java.time.Duration lease) {
        return this;
    }

    @Override
    public LockClient.Builder namespace(String namespace) {
        return this;
    }

    @Override
    public LockClient.Builder connection(Object connection) {
        return this;
    }

    @Override
    public LockClient.Builder connection(String useCase, Object connection) {
        return this;
    }

    @Override
    public LockClient build() {
        throw new UnsupportedOperationException("The engine is not built yet");
    }

    @Override
    public List<String> migrating() {
        throw new UnsupportedOperationException();
    }

    @Override
    public Migration migration(String useCase) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void raiseTokens(String useCase, long token) {
        throw new UnsupportedOperationException();
    }
}
