package onebit.os.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import onebit.os.base.Lazy;
import onebit.os.keys.SigningKeys;

/** One set of signing keys for all tests, since making a set takes seconds. */
public final class TestKeys {
    private static final Lazy<List<Path>> FILES =
            new Lazy<>(() -> new SigningKeys(Shared.STORE.scratchFolder().resolve("keys")).makeMissing());

    private TestKeys() {}

    /** A copy in a new folder, which the test may change. */
    public static SigningKeys in(Path folder) throws IOException {
        Files.copy(FILES.get().getFirst().getParent(), folder, StandardCopyOption.COPY_ATTRIBUTES);
        for (var file : FILES.get()) {
            Files.copy(file, folder.resolve(file.getFileName()), StandardCopyOption.COPY_ATTRIBUTES);
        }
        return new SigningKeys(folder);
    }
}
