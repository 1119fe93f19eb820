package onebit.os.vmtests;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import onebit.os.base.Lazy;
import onebit.os.base.Places;
import onebit.os.testing.Cli;

/** The program's first version, from this repository's history. It builds the image that boxes in the field run. */
public record FirstVersion(Cli cli) {
    private static final String COMMIT = "0f1e3f4214ef8138048a15e7a741a4c103d0e553";

    /** Outside the checkout, so that its jar outlives `mvn clean`. */
    private static final Lazy<Path> HOME = new Lazy<>(() -> {
        var home = Places.cache().resolveSibling("1bit-os-version-1");
        if (!Files.isDirectory(home)) {
            var unpacked = Files.createTempDirectory(home.getParent(), "1bit-os-");
            var unpack = "git -C \"$2\" archive \"$0\" | tar -x -C \"$1\"";
            Cli.finish(
                            new ProcessBuilder(
                                    "sh",
                                    "-c",
                                    unpack,
                                    COMMIT,
                                    unpacked.toString(),
                                    Places.home().toString()),
                            "")
                    .succeeded();
            Files.move(unpacked, home);
        }
        return home;
    });

    public static Path launcher() throws IOException {
        return HOME.get().resolve("1bit-os");
    }

    /** In the folder and the environment of {@link #cli}. */
    Cli.Result run(Object... arguments) throws IOException {
        var command = Stream.concat(Stream.of(launcher()), Stream.of(arguments));
        var builder = cli.builder().command(command.map(Object::toString).toList());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return Cli.finish(builder, "");
    }
}
