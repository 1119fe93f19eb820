package onebit.os.vmtests;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import onebit.os.testing.Cli;

/** Runs the scenarios of clients/page.js in Chromium. */
final class Browser {
    /** Of each screen, for a person to look at. */
    static final Path PICTURES = TestProject.WORK.resolve("page");

    private Browser() {}

    /** Returns what the scenario printed. */
    static String run(String scenario, URI box, String keyOrCode, Duration patience) throws IOException {
        var node = new ProcessBuilder(
                "node",
                "page.js",
                scenario,
                box.toString(),
                keyOrCode,
                Files.createDirectories(PICTURES).toString());
        node.environment().put("PATIENCE", String.valueOf(patience.toSeconds()));
        return Cli.finish(node.directory(new File("clients")), "")
                .succeeded()
                .out()
                .strip();
    }
}
