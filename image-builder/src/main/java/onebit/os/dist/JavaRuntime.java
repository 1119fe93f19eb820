package onebit.os.dist;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;

/** The running JDK, cut down to the modules that the program and its libraries refer to. */
final class JavaRuntime {
    private JavaRuntime() {}

    static Tree link(Path jar, List<Path> libraries, Path folder) throws IOException {
        Progress.step("Linking a Java runtime");
        var modules = run(
                        "jdeps",
                        "--print-module-deps",
                        "--ignore-missing-deps",
                        "--multi-release=" + Runtime.version().feature(),
                        "--class-path=" + libraries.stream().map(Path::toString).collect(joining(":")),
                        jar.toString())
                .strip();
        run(
                "jlink",
                // DirectIo loads a class of jdk.unsupported by name, which jdeps cannot detect.
                "--add-modules=jdk.unsupported," + modules,
                "--strip-java-debug-attributes",
                "--no-header-files",
                "--no-man-pages",
                "--output=" + folder);
        return HostFolder.read(folder);
    }

    private static String run(String tool, String... arguments) {
        var said = new StringWriter();
        var out = new PrintWriter(said);
        int status = ToolProvider.findFirst(tool)
                .orElseThrow(() -> new Failed("this Java has no " + tool, "set JAVA_HOME to a whole JDK"))
                .run(out, out, arguments);
        if (status != 0) {
            throw new Failed(
                    tool + " failed:" + Text.tail(said.toString(), 10),
                    "use a JDK that comes with its jmods, or Temurin");
        }
        return said.toString();
    }
}
