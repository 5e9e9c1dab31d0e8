package com.example.directory;

import dev.holdfast.tck.LockTck;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class DirectoryTckTest extends LockTck {
    @TempDir
    static Path directory;

    @Override
    protected String url() {
        return "dir://" + directory.toUri().getRawPath();
    }

    @Override
    protected boolean networked() {
        return false;
    }
}
