package onebit.os.image.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Debian's Java runtime, cut down by its own jlink to the modules that the box's program uses. */
final class LinkedRuntime {
    static final String RELEASE = "25";
    static final String DEBIAN_HOME = "/usr/lib/jvm/java-" + RELEASE + "-openjdk-amd64";

    /** OkHttp needs java.logging, and Jackson needs java.xml. */
    static final List<String> MODULES =
            List.of("java.base", "java.logging", "java.xml", "jdk.httpserver", "jdk.net", "jdk.unsupported");

    /** The files of those modules. There is no store of certificates: the program reads the system's bundle. */
    private static final Globs FILES = Globs.of(
            "/bin/java",
            "/conf/{logging.properties,net.properties,security/java.security,security/policy/unlimited/*}",
            "/lib/{jspawnhelper,jvm.cfg,tzdb.dat,security/blocked.certs,security/public_suffix_list.dat}",
            "/lib/lib{extnet,java,jimage,jli,net,nio,syslookup,verify,zip}.so",
            "/lib/server/libjvm.so");

    private LinkedRuntime() {}

    /** The runtime's home folder, as a tree of its own. */
    static Tree link(Tree debian, JvmSandbox sandbox) throws IOException {
        var home = debian.moved(DEBIAN_HOME, TreePath.ROOT);
        var linked = Tree.builder();
        for (var entry : home.filter(FILES::matches).nodes().entrySet()) {
            if (entry.getValue() instanceof Node.Symlink) {
                // Replace the link with its file: it points into /etc, which belongs to any Java package that the user
                // adds.
                linked.file(entry.getKey(), debian.require(DEBIAN_HOME + entry.getKey()));
            } else {
                linked.put(entry.getKey(), entry.getValue());
            }
        }

        // jlink accepts this runtime's modules only after they are extracted to plain folders.
        sandbox.add(debian.filter(path -> !path.endsWith(".jsa") || path.endsWith("/classes.jsa")));
        tool(
                sandbox,
                "jimage.Main extract --dir=/work/modules --include=regex:/(%s)/.* %s/lib/modules"
                        .formatted(String.join("|", MODULES), DEBIAN_HOME));
        forgetEarlierLink(sandbox.work().resolve("modules/java.base"));
        tool(
                sandbox,
                "jlink.internal.Main --module-path=/work/modules --add-modules=ALL-MODULE-PATH --output=/work/linked"
                        + " --strip-java-debug-attributes --disable-plugin=generate-jli-classes"
                        // Otherwise the order is that in which the host's file system lists a folder.
                        + " --order-resources=**");
        return linked.file("/lib/modules", Content.of(sandbox.work().resolve("linked/lib/modules")))
                .build();
    }

    private static void tool(JvmSandbox sandbox, String command) throws IOException {
        sandbox.java(DEBIAN_HOME, "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -m jdk.jlink/jdk.tools." + command);
    }

    private static void forgetEarlierLink(Path base) throws IOException {
        // jlink makes these classes anew.
        try (var made = Files.newDirectoryStream(base.resolve("jdk/internal/module"), "SystemModules$*")) {
            for (var file : made) {
                Files.delete(file);
            }
        }
        // An extracted module cannot match its recorded hash, so rename the ModuleHashes attribute. An attribute with
        // an unknown name is ignored.
        var descriptor = base.resolve("module-info.class");
        Files.writeString(
                descriptor,
                Files.readString(descriptor, ISO_8859_1).replace("ModuleHashes", "UnusedHashes"),
                ISO_8859_1);
    }
}
