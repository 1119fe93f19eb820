package onebit.os.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.base.Places;
import onebit.os.cli.AotTraining;
import onebit.os.cli.Main;
import org.apache.commons.io.function.Uncheck;

/** Starts the jar as the launcher does. The launcher itself would build a checkout that is edited during a test. */
public final class Program {
    private static final Path TARGET = Places.home().resolve("image-builder/target");
    private static final Path JAR = TARGET.resolve("1bit-os.jar");
    private static final Lazy<Path> AOT_CACHE = new Lazy<>(Program::train);

    private Program() {}

    public static List<String> command() {
        return java("-XX:AOTCache=" + Uncheck.get(AOT_CACHE::get), Main.class);
    }

    private static List<String> java(String aotOption, Class<?> main) {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Places.home().resolve("scripts/java-options"),
                "-XX:CompilerDirectivesFile=" + Places.home().resolve("scripts/compiler.json"),
                "-Donebit.home=" + Places.home(),
                aotOption,
                "-cp",
                JAR.toString(),
                main.getName());
    }

    private static Path train() throws IOException {
        var cache = TARGET.resolve("tests.aot");
        try (var _ = Io.lock(TARGET.resolve("tests.aot.lock"))) {
            if (!Files.exists(cache)
                    || Files.getLastModifiedTime(cache).compareTo(Files.getLastModifiedTime(JAR)) < 0) {
                var folder = Files.createTempDirectory(TARGET, "training");
                var command = new ArrayList<>(java("-XX:AOTCacheOutput=" + cache, AotTraining.class));
                command.add(folder.toString());
                var training = new ProcessBuilder(command);
                training.environment().put("ONEBIT_OS_CACHE", folder.toString());
                training.environment().put("ONEBIT_OS_KEYS", folder.toString());
                training.environment().remove("ONEBIT_OS_FILES");
                Cli.finish(training, "").succeeded();
                Io.deleteTree(folder);
            }
        }
        return cache;
    }
}
