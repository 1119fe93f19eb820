package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import onebit.os.base.Progress;
import onebit.os.keys.SigningKeys;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Make the release key, its spare and the Secure Boot key. Keys that exist stay as they are.")
final class KeysCommand implements Callable<Integer> {
    @Option(
            names = "--rotate",
            paramLabel = "SPARE",
            description =
                    "The release key is lost or has leaked: sign with this spare from now on, and make a new spare.")
    @Nullable
    Path spare;

    @Override
    public Integer call() throws IOException {
        var keys = SigningKeys.ofUser();
        if (spare != null) {
            System.out.printf("The spare is now the release key, and the old files are in %s.%n", keys.rotate(spare));
            System.out.println("Build and release a new version: boxes that take it no longer trust the old key.");
        } else {
            var made = keys.makeMissing();
            made.forEach(file -> System.out.println("Made " + file));
            if (made.isEmpty()) {
                System.out.println("The keys in %s are there already.".formatted(keys.folder()));
            }
        }
        if (Files.exists(keys.folder().resolve(SigningKeys.SPARE))) {
            Progress.step("Move %s off this machine. It is what replaces a lost release key."
                    .formatted(keys.folder().resolve(SigningKeys.SPARE)));
        }
        return 0;
    }
}
